package dev.warpfold.query;

import dev.warpfold.Table;
import java.lang.ref.Reference;
import java.time.ZoneId;
import java.util.List;
import java.util.function.LongFunction;

/**
 * A running plan whose sources are batches that one thread pushes. It serves the Spark plugin of
 * the same release, and may change in any other. Programs use {@link Query}.
 */
public final class PushedRun implements AutoCloseable {
  private final long handle;
  private final Runnable release;
  private int wantedInput = -1;
  private boolean isDone;

  /** Takes the nodes that the native library reads. A negative limit is none. */
  public PushedRun(List<?> source, ZoneId zone, List<?> steps, long memoryLimit) {
    Access.requireBackend();
    byte[] plan = Wire.write(Wire.join(Wire.node("query", Zones.of(zone), source), steps));
    handle = NativePlans.create(plan, new long[0], memoryLimit, false, false, null, false);
    release = Access.guard(this, handle, NativePlans::release);
  }

  /** Returns the source of a plan that takes tables like this one, with their places for names. */
  public static List<?> sourceLike(Table table) {
    try {
      return Wire.join(Wire.node("input"), Wire.read(NativePlans.infer(Access.handles(table))));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  /**
   * Returns the next batch, which the caller closes. Returns null instead when it needs input, when
   * it is done, and every few milliseconds. In a {@link TaskLedger}, it can be called again after
   * it has run out of memory.
   */
  public Table next() {
    wantedInput = -1;
    long[] words = call(NativePlans::next);
    if (words.length > 1) {
      return Access.adopt(words);
    }
    isDone = words[0] == NativePlans.DONE;
    wantedInput = words[0] == NativePlans.INPUT ? call(NativePlans::wantedInput) : -1;
    return null;
  }

  /** Returns the source that it needs a batch of, counted in the order written, or else -1. */
  public int wantedInput() {
    return wantedInput;
  }

  /** Returns whether it has given its last batch. */
  public boolean isDone() {
    return isDone;
  }

  /** Gives it a batch of the wanted source, which the caller still closes, or null at its end. */
  public void push(Table batch) {
    try {
      NativePlans.push(handle, Access.handles(batch));
    } finally {
      Reference.reachabilityFence(batch);
      Reference.reachabilityFence(this);
    }
  }

  /** Moves what it can out of the backend's memory, and returns the bytes that it wrote. */
  public long spill() {
    return call(NativePlans::spill);
  }

  /** Returns the bytes that it has spilled. */
  public long spilledBytes() {
    return call(NativePlans::spilledBytes);
  }

  private <T> T call(LongFunction<T> entry) {
    try {
      return entry.apply(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Frees the plan. The batches that it gave stay usable. */
  @Override
  public void close() {
    release.run();
  }
}
