package dev.warpfold.query;

/**
 * The native side of queries. Plans and schemas are written by {@link Wire}, and {@code source} has
 * the columns of the tables that a plan reads. Calls on one handle take turns.
 */
final class NativePlans {
  /** In place of a batch, {@link #next} gives one word, which may be one of these. */
  static final long INPUT = 0;
  static final long DONE = 2;

  private NativePlans() {}

  /** Returns the schema of the result. */
  static native byte[] check(byte[] plan, long[] source);

  static native String explain(byte[] plan, long[] source);

  static native String describe(byte[] expr);

  /** Returns a schema that admits whatever the columns can hold. */
  static native byte[] infer(long[] table);

  static native String print(byte[] schema, long[] table);

  /** A negative limit is none. With a path, the result is written there. */
  static native long create(byte[] plan, long[] source, long memoryLimit, boolean reproducibleSums,
      boolean collects, String path, boolean overwrite);

  /** No columns end the input. */
  static native void push(long running, long[] batch);

  static native long[] next(long running);

  /** Returns which of the sources that take batches the next push is for. */
  static native int wantedInput(long running);

  /** Returns the bytes that it wrote. */
  static native long spill(long running);

  static native long spilledBytes(long running);

  /** Returns the rows that have been read, and all that there are or -1. */
  static native long[] progress(long running);

  static native String report(long running);

  /** Does not take its turn. */
  static native void cancel(long running);

  static native void release(long running);

  static native long share(byte[] request, long[] table);

  static native long sharedBytes(long shared);

  static native void unshare(long shared);
}
