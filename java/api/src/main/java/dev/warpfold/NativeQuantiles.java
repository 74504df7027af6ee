package dev.warpfold;

/** Quantiles of a column, and of t-digests. */
final class NativeQuantiles {
  private NativeQuantiles() {}

  static ColumnVector exact(ColumnView column, QuantileMethod method, double[] quantiles) {
    int ordinal = Arguments.notNull(method, "method").ordinal();
    Arguments.notNull(quantiles, "quantiles");
    return column.derive(handle -> quantile(handle, ordinal, quantiles));
  }

  static ColumnVector estimate(ColumnView digests, double[] percentiles) {
    try (ColumnVector asked =
        ColumnVector.fromDoubles(Arguments.notNull(percentiles, "percentiles"))) {
      return estimate(digests, asked);
    }
  }

  static ColumnVector estimate(ColumnView digests, ColumnView percentiles) {
    return Arguments.notNull(percentiles, "percentiles")
        .withHandle(asked -> digests.derive(handle -> approxPercentile(handle, asked)));
  }

  private static native long[] quantile(long column, int method, double[] quantiles);

  private static native long[] approxPercentile(long digests, long percentiles);
}
