package dev.warpfold;

/** An aggregation that gives one value for each segment of a column. */
public final class SegmentedReductionAggregation extends Aggregation {
  private SegmentedReductionAggregation(AggregationSpec spec) {
    super(spec);
  }

  /** The total. See {@link OverflowMode}. */
  public static SegmentedReductionAggregation sum() {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.SUM));
  }

  /** Like {@link #sum()}, with this mode for a result that does not fit. */
  public static SegmentedReductionAggregation sum(OverflowMode overflow) {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.SUM).with(overflow));
  }

  /** The product, in the type of {@link #sum()}. */
  public static SegmentedReductionAggregation product() {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.PRODUCT));
  }

  /** Like {@link #product()}, with this mode for a result that does not fit. */
  public static SegmentedReductionAggregation product(OverflowMode overflow) {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.PRODUCT).with(overflow));
  }

  /** The smallest value. NaN is above every number, and -0.0 is below 0.0. */
  public static SegmentedReductionAggregation min() {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.MIN));
  }

  /** The largest value, in the order of {@link #min}. */
  public static SegmentedReductionAggregation max() {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.MAX));
  }

  /** Whether some value is not zero. */
  public static SegmentedReductionAggregation any() {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.ANY));
  }

  /** Whether no value is zero. */
  public static SegmentedReductionAggregation all() {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.ALL));
  }

  /** An aggregation defined in Java. */
  public static SegmentedReductionAggregation hostUDF(HostUDFWrapper udf) {
    return new SegmentedReductionAggregation(AggregationSpec.hostUdf(udf));
  }
}
