package dev.warpfold;

/** An aggregation that gives a running value for each row within its group. */
public final class GroupByScanAggregation extends Aggregation {
  private GroupByScanAggregation(AggregationSpec spec) {
    super(spec);
  }

  /** Applies this aggregation to a column of the table. */
  public GroupByScanAggregationOnColumn onColumn(int columnIndex) {
    return new GroupByScanAggregationOnColumn(this, columnIndex);
  }

  /** The total, which for integers is an INT64. See {@link OverflowMode}. */
  public static GroupByScanAggregation sum() {
    return new GroupByScanAggregation(AggregationSpec.of(Kind.SUM));
  }

  /** Like {@link #sum()}, with this mode for a result that does not fit. */
  public static GroupByScanAggregation sum(OverflowMode overflow) {
    return new GroupByScanAggregation(AggregationSpec.of(Kind.SUM).with(overflow));
  }

  /** The product, in the type of {@link #sum()}. */
  public static GroupByScanAggregation product() {
    return new GroupByScanAggregation(AggregationSpec.of(Kind.PRODUCT));
  }

  /** Like {@link #product()}, with this mode for a result that does not fit. */
  public static GroupByScanAggregation product(OverflowMode overflow) {
    return new GroupByScanAggregation(AggregationSpec.of(Kind.PRODUCT).with(overflow));
  }

  /** The smallest value. NaN is above every number, and -0.0 is below 0.0. */
  public static GroupByScanAggregation min() {
    return new GroupByScanAggregation(AggregationSpec.of(Kind.MIN));
  }

  /** The largest value, in the order of {@link #min}. */
  public static GroupByScanAggregation max() {
    return new GroupByScanAggregation(AggregationSpec.of(Kind.MAX));
  }

  /** The number of valid values, as INT32. */
  public static GroupByScanAggregation count() {
    return count(NullPolicy.EXCLUDE);
  }

  /** The number of valid values, or with INCLUDE of rows, as INT32. */
  public static GroupByScanAggregation count(NullPolicy nullPolicy) {
    return new GroupByScanAggregation(AggregationSpec.withNullPolicy(Kind.COUNT, nullPolicy));
  }

  /** The rank from 1 of rows already in order, with gaps after ties. */
  public static GroupByScanAggregation rank() {
    return new GroupByScanAggregation(AggregationSpec.of(Kind.RANK));
  }

  /** Like {@link #rank}, without gaps. */
  public static GroupByScanAggregation denseRank() {
    return new GroupByScanAggregation(AggregationSpec.of(Kind.DENSE_RANK));
  }

  /** {@code (rank - 1) / (rows - 1)} as FLOAT64, or 0.0 for a single row. */
  public static GroupByScanAggregation percentRank() {
    return new GroupByScanAggregation(AggregationSpec.of(Kind.PERCENT_RANK));
  }

  /**
   * The FLOAT64 mean of the valid values so far, with weights {@code (1 - alpha)^age}. The age of a
   * value is the number of valid ones after it, and {@code alpha} is above 0 and at most 1.
   */
  public static GroupByScanAggregation ewma(double alpha) {
    return new GroupByScanAggregation(AggregationSpec.ewma(alpha));
  }
}
