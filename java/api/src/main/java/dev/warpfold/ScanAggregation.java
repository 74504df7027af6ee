package dev.warpfold;

/** An aggregation that gives a running value for each row of a column. */
public final class ScanAggregation extends Aggregation {
  private ScanAggregation(AggregationSpec spec) {
    super(spec);
  }

  /** The total. See {@link OverflowMode}. */
  public static ScanAggregation sum() {
    return new ScanAggregation(AggregationSpec.of(Kind.SUM));
  }

  /** Like {@link #sum()}, with this mode for a result that does not fit. */
  public static ScanAggregation sum(OverflowMode overflow) {
    return new ScanAggregation(AggregationSpec.of(Kind.SUM).with(overflow));
  }

  /** The product, in the type of {@link #sum()}. */
  public static ScanAggregation product() {
    return new ScanAggregation(AggregationSpec.of(Kind.PRODUCT));
  }

  /** Like {@link #product()}, with this mode for a result that does not fit. */
  public static ScanAggregation product(OverflowMode overflow) {
    return new ScanAggregation(AggregationSpec.of(Kind.PRODUCT).with(overflow));
  }

  /** The smallest value. NaN is above every number, and -0.0 is below 0.0. */
  public static ScanAggregation min() {
    return new ScanAggregation(AggregationSpec.of(Kind.MIN));
  }

  /** The largest value, in the order of {@link #min}. */
  public static ScanAggregation max() {
    return new ScanAggregation(AggregationSpec.of(Kind.MAX));
  }

  /** The rank from 1 of rows already in order, with gaps after ties. */
  public static ScanAggregation rank() {
    return new ScanAggregation(AggregationSpec.of(Kind.RANK));
  }

  /** Like {@link #rank}, without gaps. */
  public static ScanAggregation denseRank() {
    return new ScanAggregation(AggregationSpec.of(Kind.DENSE_RANK));
  }

  /** {@code (rank - 1) / (rows - 1)} as FLOAT64, or 0.0 for a single row. */
  public static ScanAggregation percentRank() {
    return new ScanAggregation(AggregationSpec.of(Kind.PERCENT_RANK));
  }

  /**
   * The FLOAT64 mean of the valid values so far, with weights {@code (1 - alpha)^age}. The age of a
   * value is the number of valid ones after it, and {@code alpha} is above 0 and at most 1.
   */
  public static ScanAggregation ewma(double alpha) {
    return new ScanAggregation(AggregationSpec.ewma(alpha));
  }
}
