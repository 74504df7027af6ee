package dev.warpfold.query;

/** The native side of {@link SplitRun}. */
final class NativeSplits {
  /** In place of a batch, {@link #next} gives an odd number of words. These may be the first. */
  static final long DONE = 2;
  static final long RANGES = 3;

  private NativeSplits() {}

  static native long create(byte[] plan, long memoryLimit);

  /** Returns for each row group the number of its ranges, and then their bounds. */
  static native long[] reads(long run);

  static native long[] next(long run);

  static native void supply(long run, byte[][] parts, int[] offsets);

  /** Returns the rows read, the peak bytes, the rows kept, and the last batch's longest entries. */
  static native long[] measure(long run);

  static native void release(long run);
}
