package dev.warpfold;

/** Has native code build one aggregation as a request would, for tests and benchmarks. */
final class NativeAggregations {
  private NativeAggregations() {}

  /** Returns the ID of the kind that was built. */
  static int build(Aggregation aggregation) {
    NativeRuntime.requireLibrary();
    return build(aggregation.spec.words());
  }

  static native int build(long[] words);

  /** Returns the name and the parameters of what was built. */
  static String describe(Aggregation aggregation) {
    NativeRuntime.requireLibrary();
    return describe(aggregation.spec.words());
  }

  private static native String describe(long[] words);
}
