package dev.warpfold;

/** An aggregation that gives one value for each segment of a column. */
public final class SegmentedReductionAggregation extends Aggregation {
  private SegmentedReductionAggregation(AggregationSpec spec) {
    super(spec);
  }

  /** The total. Integers wrap. */
  public static SegmentedReductionAggregation sum() {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.SUM));
  }

  /** The product, in the type of {@link #sum}. */
  public static SegmentedReductionAggregation product() {
    return new SegmentedReductionAggregation(AggregationSpec.of(Kind.PRODUCT));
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
