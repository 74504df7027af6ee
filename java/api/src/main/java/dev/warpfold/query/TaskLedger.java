package dev.warpfold.query;

import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * A part of the backend's memory, which no other user can take. It serves the Spark plugin of the
 * same release, and may change in any other.
 */
public final class TaskLedger implements AutoCloseable {
  private final long handle;
  private final Runnable release;

  /** It is allowed nothing at first. A null directory is {@code warpfold.spillDir}. */
  public TaskLedger(long limit, Path spillDirectory) {
    Access.requireBackend();
    handle = NativeLedgers.create(limit, spillDirectory == null ? null : spillDirectory.toString());
    release = Access.guard(this, handle, NativeLedgers::release);
  }

  /**
   * Brings what it may use as near to this as its limit, the backend's free memory and the bytes in
   * use permit, and returns that.
   */
  public long allow(long bytes) {
    try {
      return NativeLedgers.allow(handle, bytes);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns the bytes in use. */
  public long liveBytes() {
    try {
      return NativeLedgers.liveBytes(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Counts here all that the work's calls allocate, and all that the plans it starts ever do. */
  public <T> T counting(Supplier<T> work) {
    boolean isNested = NativeLedgers.enter(handle);
    try {
      return work.get();
    } finally {
      if (!isNested) {
        NativeLedgers.leave();
      }
      Reference.reachabilityFence(this);
    }
  }

  /** Gives back its memory. What is still in use follows when all of it has been freed. */
  @Override
  public void close() {
    release.run();
  }
}
