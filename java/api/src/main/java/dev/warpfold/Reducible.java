package dev.warpfold;

/** The reductions and scans of {@link ColumnView}. */
abstract class Reducible extends TextAndDates {
  /**
   * Reduces the column to one value. A sum, a product, a sum of squares and any statistic of floats
   * have the column's own type, which a total must fit; the rest have their group-by types.
   *
   * <p>With no valid value the result is invalid, except that {@code any} is false, {@code all} is
   * true, counts are 0, lists and digests are empty, and {@code sumOverflow} is (null, false).
   *
   * @throws CudfException if the kind is not available for this column's type
   * @throws ArithmeticException if a total does not fit, unless the {@link OverflowMode} is to wrap
   */
  public Scalar reduce(ReductionAggregation aggregation) {
    return NativeReductions.reduce(this, Arguments.notNull(aggregation, "aggregation").spec, null);
  }

  /**
   * Like {@link #reduce(ReductionAggregation)}. A numeric result converts to any numeric type as in
   * {@code castTo}. For a sum, a product or a sum of squares it is as if the values did, so the sum
   * of INT32 as INT64 need not fit 32 bits. A product or a sum of squares of integers must fit
   * INT64 before it becomes a decimal.
   */
  public Scalar reduce(ReductionAggregation aggregation, DType outType) {
    AggregationSpec spec = Arguments.notNull(aggregation, "aggregation").spec;
    return NativeReductions.reduce(this, spec, Arguments.notNull(outType, "outType"));
  }

  /**
   * Like {@link #reduce(ReductionAggregation, DType)}, with this mode for a total and for the
   * conversion of any result to a decimal.
   */
  public Scalar reduce(ReductionAggregation aggregation, DType outType, OverflowMode overflow) {
    AggregationSpec spec = Arguments.notNull(aggregation, "aggregation").spec.with(overflow);
    return NativeReductions.reduce(this, spec, Arguments.notNull(outType, "outType"));
  }

  /** Counts the values that differ as keys do. Null is one of them. */
  public int distinctCount() {
    return distinctCount(NullPolicy.INCLUDE);
  }

  /** Like {@link #distinctCount()}. With EXCLUDE, null does not count. */
  public int distinctCount(NullPolicy nullPolicy) {
    int nulls = Arguments.notNull(nullPolicy, "nullPolicy").ordinal();
    return withHandle(handle -> NativeTables.countValues(handle, nulls));
  }

  /** Returns the total, in this column's type, which it must fit. */
  public Scalar sum() {
    return reduce(ReductionAggregation.sum());
  }

  /** Returns the total in this type. */
  public Scalar sum(DType outType) {
    return reduce(ReductionAggregation.sum(), outType);
  }

  /** Returns the product, in this column's type, which it must fit. */
  public Scalar product() {
    return reduce(ReductionAggregation.product());
  }

  /** Returns the product in this type. */
  public Scalar product(DType outType) {
    return reduce(ReductionAggregation.product(), outType);
  }

  /** Returns the total of the squared values, in this column's type. */
  public Scalar sumOfSquares() {
    return reduce(ReductionAggregation.sumOfSquares());
  }

  /** Returns the total of the squared values in this type. */
  public Scalar sumOfSquares(DType outType) {
    return reduce(ReductionAggregation.sumOfSquares(), outType);
  }

  /** Returns the smallest value. NaN is above every number. */
  public Scalar min() {
    return reduce(ReductionAggregation.min());
  }

  /** Returns the smallest value in this type. */
  public Scalar min(DType outType) {
    return reduce(ReductionAggregation.min(), outType);
  }

  /** Returns the largest value. NaN is above every number. */
  public Scalar max() {
    return reduce(ReductionAggregation.max());
  }

  /** Returns the largest value in this type. */
  public Scalar max(DType outType) {
    return reduce(ReductionAggregation.max(), outType);
  }

  /** Returns the mean: FLOAT32 for FLOAT32, a duration for durations, else FLOAT64. */
  public Scalar mean() {
    boolean isDecimal = valueType().isDecimalType();
    return isDecimal ? mean(DType.FLOAT64) : reduce(ReductionAggregation.mean());
  }

  /** Returns the mean in this type. */
  public Scalar mean(DType outType) {
    return reduce(ReductionAggregation.mean(), outType);
  }

  /** Returns the sample variance, as FLOAT32 for FLOAT32, else FLOAT64. */
  public Scalar variance() {
    return reduce(ReductionAggregation.variance());
  }

  /** Returns the sample variance in this type. */
  public Scalar variance(DType outType) {
    return reduce(ReductionAggregation.variance(), outType);
  }

  /** Returns the sample standard deviation, as FLOAT32 for FLOAT32, else FLOAT64. */
  public Scalar standardDeviation() {
    return reduce(ReductionAggregation.standardDeviation());
  }

  /** Returns the sample standard deviation in this type. */
  public Scalar standardDeviation(DType outType) {
    return reduce(ReductionAggregation.standardDeviation(), outType);
  }

  /** Returns whether some value is not zero, as BOOL8; false if none is valid. */
  public Scalar any() {
    return reduce(ReductionAggregation.any());
  }

  /** Returns whether some value is not zero, as 1 or 0 of this type. */
  public Scalar any(DType outType) {
    return reduce(ReductionAggregation.any(), outType);
  }

  /** Returns whether no value is zero, as BOOL8; true if none is valid. */
  public Scalar all() {
    return reduce(ReductionAggregation.all());
  }

  /** Returns whether no value is zero, as 1 or 0 of this type. */
  public Scalar all(DType outType) {
    return reduce(ReductionAggregation.all(), outType);
  }

  /** Returns the first row that holds the smallest value, as INT32. */
  public Scalar argMin() {
    return reduce(ReductionAggregation.argMin());
  }

  /** Returns the first row that holds the largest value, as INT32. */
  public Scalar argMax() {
    return reduce(ReductionAggregation.argMax());
  }

  /** Reduces each segment, skipping nulls. */
  public ColumnVector segmentedReduce(
      ColumnView offsets, SegmentedReductionAggregation aggregation) {
    return segmentedReduce(offsets, aggregation, NullPolicy.EXCLUDE);
  }

  /** Reduces each segment to this type, skipping nulls. */
  public ColumnVector segmentedReduce(
      ColumnView offsets, SegmentedReductionAggregation aggregation, DType outType) {
    return segmentedReduce(offsets, aggregation, NullPolicy.EXCLUDE, outType);
  }

  /**
   * Row i reduces the rows from {@code offsets[i]} up to {@code offsets[i + 1]}, to the type that
   * {@link #reduce(ReductionAggregation)} gives. It is null if none of them is valid or, with
   * INCLUDE, if any is null.
   *
   * @throws IllegalArgumentException unless the offsets are INT32, valid, in range and ascending
   */
  public ColumnVector segmentedReduce(
      ColumnView offsets, SegmentedReductionAggregation aggregation, NullPolicy nullPolicy) {
    return NativeReductions.segments(this, offsets, aggregation, nullPolicy, null);
  }

  /** Reduces each segment to this type, as {@link #reduce(ReductionAggregation, DType)} does. */
  public ColumnVector segmentedReduce(
      ColumnView offsets,
      SegmentedReductionAggregation aggregation,
      NullPolicy nullPolicy,
      DType outType) {
    return NativeReductions.segments(
        this, offsets, aggregation, nullPolicy, Arguments.notNull(outType, "outType"));
  }

  /** Reduces each list, skipping null elements. */
  public ColumnVector listReduce(SegmentedReductionAggregation aggregation) {
    return listReduce(aggregation, NullPolicy.EXCLUDE);
  }

  /** Reduces each list to this type, skipping null elements. */
  public ColumnVector listReduce(SegmentedReductionAggregation aggregation, DType outType) {
    return listReduce(aggregation, NullPolicy.EXCLUDE, outType);
  }

  /**
   * Reduces the elements of each list. The result is null if the list is, if no element is valid
   * or, with INCLUDE, if any is null.
   */
  public ColumnVector listReduce(SegmentedReductionAggregation aggregation, NullPolicy nullPolicy) {
    return NativeReductions.lists(this, aggregation, nullPolicy, null);
  }

  /** Reduces each list to this type, as {@link #reduce(ReductionAggregation, DType)} does. */
  public ColumnVector listReduce(
      SegmentedReductionAggregation aggregation, NullPolicy nullPolicy, DType outType) {
    return NativeReductions.lists(
        this, aggregation, nullPolicy, Arguments.notNull(outType, "outType"));
  }

  /** Returns the running total, in this column's type. */
  public ColumnVector prefixSum() {
    return scan(ScanAggregation.sum());
  }

  /** Returns an inclusive scan that skips nulls. */
  public ColumnVector scan(ScanAggregation aggregation) {
    return scan(aggregation, ScanType.INCLUSIVE);
  }

  /** Returns a scan that skips nulls. */
  public ColumnVector scan(ScanAggregation aggregation, ScanType scanType) {
    return scan(aggregation, scanType, NullPolicy.EXCLUDE);
  }

  /**
   * Returns a running result for each row, in this column's type. With EXCLUDE a null row gives
   * null and the scan goes on after it; with INCLUDE each result that has taken a null in is null.
   * Ranks are never null.
   *
   * @throws CudfException for an exclusive scan of ranks, strings or structs
   */
  public ColumnVector scan(ScanAggregation aggregation, ScanType scanType, NullPolicy nullPolicy) {
    return NativeScans.scan(this, aggregation, scanType, nullPolicy);
  }

  /** Puts the nearest valid value on one side in place of each null that has one. */
  public ColumnVector replaceNulls(ReplacePolicy policy) {
    return NativeScans.replaceNulls(this, policy);
  }
}
