package dev.warpfold.query;

/** The native side of {@link TaskLedger}. */
final class NativeLedgers {
  private NativeLedgers() {}

  static native long create(long limit, String spillDirectory);

  static native long allow(long ledger, long bytes);

  static native long liveBytes(long ledger);

  /** Returns whether the thread was in a ledger already. */
  static native boolean enter(long ledger);

  static native void leave();

  static native void release(long ledger);
}
