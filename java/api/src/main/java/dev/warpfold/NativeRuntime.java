package dev.warpfold;

import dev.warpfold.Aggregation.Kind;

/**
 * Loads the native library and starts the backend, each at first need. Neither happens in a static
 * initialiser, whose failure would reach later callers as a bare NoClassDefFoundError.
 */
final class NativeRuntime {
  private static volatile boolean loaded;
  private static volatile boolean backendStarted;
  private static WarpfoldException loadFailure;
  private static String librarySource;

  private NativeRuntime() {}

  /** Must come before any native call that is not made on a column. */
  static void requireLibrary() {
    if (!loaded) {
      load();
    }
  }

  static void requireBackend() {
    if (!backendStarted) {
      requireLibrary();
      startBackend(Runtime.getRuntime().maxMemory());
      backendStarted = true;
    }
  }

  static String librarySource() {
    requireLibrary();
    return librarySource;
  }

  static boolean isBackendStarted() {
    return backendStarted;
  }

  private static synchronized void load() {
    if (!loaded && loadFailure == null) {
      try {
        librarySource = LibraryLoader.load();
        checkKindTable(kindTable());
        startLogging(Settings.get("log", "warn"));
        loaded = true;
      } catch (WarpfoldException e) {
        loadFailure = e;
      } catch (UnsatisfiedLinkError e) {
        loadFailure = new WarpfoldException("the native library does not match this jar: " + e, e);
      }
    }
    if (loadFailure != null) {
      // A new exception each time shows this caller's stack and keeps no suppressed ones.
      throw new WarpfoldException(loadFailure.getMessage(), loadFailure.getCause());
    }
  }

  static void checkKindTable(String nativeTable) {
    StringBuilder table = new StringBuilder();
    for (Kind kind : Kind.values()) {
      table.append(kind.name()).append('=').append(kind.nativeId).append(' ');
    }
    if (!nativeTable.contentEquals(table)) {
      throw new WarpfoldException(
          "the native library does not match this jar: its aggregation kinds are " + nativeTable
              + "and the jar's are " + table);
    }
  }

  static native String kindTable();

  private static native void startLogging(String filter);

  /** Native code keeps a failure, and throws it again at every call. */
  private static native void startBackend(long heapBytes);

  /** Lines of a name, a tab, and what was found or is missing. */
  static native String survey();

  static native boolean isGpu();

  static native String describe();

  static native long liveBytes();

  static native long memoryLimit();

  /** Passes through the guard and does nothing, so that a benchmark can time the boundary. */
  static native void emptyCall();
}
