package dev.warpfold;

/**
 * Facts about the backend of this process.
 *
 * <p>The backend starts when it is first needed, and reads its settings then. Each is a system
 * property or, failing that, an environment variable: {@code warpfold.memoryLimit} or {@code
 * WARPFOLD_MEMORY_LIMIT}. If it cannot start, every call that needs it throws the same error.
 */
public final class Warpfold {
  private Warpfold() {}

  /** Returns the backend in use, and starts it if need be. */
  public static Backend backend() {
    NativeRuntime.requireBackend();
    return NativeRuntime.isGpu() ? Backend.GPU : Backend.CPU;
  }

  /** Returns one line on the device and why it was chosen, and starts the backend if need be. */
  public static String describe() {
    NativeRuntime.requireBackend();
    return NativeRuntime.describe();
  }

  /** Returns the most bytes that the backend may hold, and starts it if need be. */
  public static long memoryLimit() {
    NativeRuntime.requireBackend();
    return NativeRuntime.memoryLimit();
  }

  /** Returns the bytes of backend memory that open columns hold; 0 before the backend starts. */
  public static long liveBytes() {
    return NativeRuntime.isBackendStarted() ? NativeRuntime.liveBytes() : 0;
  }
}
