package dev.warpfold;

import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;

/** Frees a native column exactly once: when it is closed or, with a report, when it is leaked. */
final class ColumnCleanup implements Runnable {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final boolean DEBUG = Boolean.parseBoolean(Settings.get("debug", "false"));

  private final Results.Column column;
  private final Throwable allocationSite = DEBUG ? new Throwable("allocated here") : null;
  private final Cleaner.Cleanable registration;
  private volatile boolean closed;

  ColumnCleanup(Object owner, Results.Column column) {
    this.column = column;
    this.registration = CLEANER.register(owner, this);
  }

  /** The owner must stay reachable until this returns, or it could be reported as a leak. */
  void close() {
    closed = true;
    registration.clean();
  }

  @Override
  public void run() {
    NativeColumns.release(column.handle);
    if (!closed) {
      String message = "a column (" + column + ") was leaked and has been freed"
          + (DEBUG ? "" : "; set warpfold.debug=true to see where it was allocated");
      System.getLogger("dev.warpfold").log(Level.WARNING, message, allocationSite);
    }
  }
}
