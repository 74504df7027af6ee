package dev.warpfold;

import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;
import java.util.function.LongConsumer;

/** Frees a native object exactly once: when it is closed or, with a report, when it is leaked. */
final class Cleanup implements Runnable {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final boolean DEBUG = Boolean.parseBoolean(Settings.get("debug", "false"));

  private final String noun;
  private final Object details;
  private final long handle;
  private final LongConsumer release;
  private final Throwable allocationSite = DEBUG ? new Throwable("allocated here") : null;
  private final Cleaner.Cleanable registration;
  private volatile boolean closed;

  Cleanup(Object owner, String noun, Object details, long handle, LongConsumer release) {
    this.noun = noun;
    this.details = details;
    this.handle = handle;
    this.release = release;
    this.registration = CLEANER.register(owner, this);
  }

  /** The owner must stay reachable until this returns, or it could be reported as a leak. */
  void close() {
    closed = true;
    registration.clean();
  }

  @Override
  public void run() {
    release.accept(handle);
    if (!closed) {
      String message = "a " + noun + " (" + details + ") was leaked and has been freed"
          + (DEBUG ? "" : "; set warpfold.debug=true to see where it was allocated");
      System.getLogger("dev.warpfold").log(Level.WARNING, message, allocationSite);
    }
  }
}
