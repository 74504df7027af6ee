package dev.warpfold;

import java.lang.ref.Reference;
import java.util.function.LongFunction;

/** A table of a join's right keys, which is built once. Any number of threads may probe it. */
public final class HashJoin implements AutoCloseable {
  private final RefCount refCount = new RefCount("HashJoin");
  private final int columns;
  private final boolean compareNulls;
  private final long handle;
  private final Cleanup cleanup;

  /**
   * Keeps what it needs of the keys, which the caller still closes.
   *
   * @param compareNulls if false, a row with a null in its keys, at any depth, matches no other
   */
  public HashJoin(Table buildKeys, boolean compareNulls) {
    this.columns = Arguments.notNull(buildKeys, "buildKeys").getNumberOfColumns();
    this.compareNulls = compareNulls;
    handle = NativeTables.withHandles(buildKeys, keys -> NativeJoins.create(keys, compareNulls));
    cleanup = new Cleanup(this, "HashJoin", columns + " keys", handle, NativeJoins::release);
  }

  /** Returns the number of key columns. */
  public long getNumberOfColumns() {
    return columns;
  }

  /** Returns whether a null key matches another. */
  public boolean getCompareNulls() {
    return compareNulls;
  }

  <T> T withHandle(LongFunction<T> call) {
    refCount.checkOpen();
    try {
      return call.apply(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Frees the table. The gather maps that it gave stay usable. */
  @Override
  public void close() {
    if (refCount.release()) {
      cleanup.close();
      Reference.reachabilityFence(this);
    }
  }
}
