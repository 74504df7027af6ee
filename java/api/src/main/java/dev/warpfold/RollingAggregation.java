package dev.warpfold;

/** An aggregation that gives one value for the window around each row. */
public final class RollingAggregation extends Aggregation {
  private RollingAggregation(AggregationSpec spec) {
    super(spec);
  }

  /** Applies this aggregation to a column of the table. */
  public RollingAggregationOnColumn onColumn(int columnIndex) {
    return new RollingAggregationOnColumn(this, columnIndex, AggregationOnColumn.NO_COLUMN);
  }

  /** Applies this aggregation to two columns of the table, as if they were a STRUCT. */
  public RollingAggregationOnColumn onColumns(int first, int second) {
    return new RollingAggregationOnColumn(this, first, Arguments.notNegative(second, "second"));
  }

  /** The total, which for integers is an INT64. See {@link OverflowMode}. */
  public static RollingAggregation sum() {
    return new RollingAggregation(AggregationSpec.of(Kind.SUM));
  }

  /** Like {@link #sum()}, with this mode for a result that does not fit. */
  public static RollingAggregation sum(OverflowMode overflow) {
    return new RollingAggregation(AggregationSpec.of(Kind.SUM).with(overflow));
  }

  /** The smallest value. NaN is above every number, and -0.0 is below 0.0. */
  public static RollingAggregation min() {
    return new RollingAggregation(AggregationSpec.of(Kind.MIN));
  }

  /** The largest value, in the order of {@link #min}. */
  public static RollingAggregation max() {
    return new RollingAggregation(AggregationSpec.of(Kind.MAX));
  }

  /** The first input row that holds the smallest value, as INT32. */
  public static RollingAggregation argMin() {
    return new RollingAggregation(AggregationSpec.of(Kind.ARGMIN));
  }

  /** The first input row that holds the largest value, as INT32. */
  public static RollingAggregation argMax() {
    return new RollingAggregation(AggregationSpec.of(Kind.ARGMAX));
  }

  /** The number of valid values, as INT32. */
  public static RollingAggregation count() {
    return count(NullPolicy.EXCLUDE);
  }

  /** The number of valid values, or with INCLUDE of rows, as INT32. */
  public static RollingAggregation count(NullPolicy nullPolicy) {
    return new RollingAggregation(AggregationSpec.withNullPolicy(Kind.COUNT, nullPolicy));
  }

  /** The mean: FLOAT64, or for decimals and durations the nearest value of the input's type. */
  public static RollingAggregation mean() {
    return new RollingAggregation(AggregationSpec.of(Kind.MEAN));
  }

  /** The sample variance. */
  public static RollingAggregation variance() {
    return variance(1);
  }

  /** The variance with {@code count - ddof} as its divisor. */
  public static RollingAggregation variance(int ddof) {
    return new RollingAggregation(AggregationSpec.of(Kind.VARIANCE, ddof));
  }

  /** The sample standard deviation. */
  public static RollingAggregation standardDeviation() {
    return standardDeviation(1);
  }

  /** The square root of {@link #variance(int)}. */
  public static RollingAggregation standardDeviation(int ddof) {
    return new RollingAggregation(AggregationSpec.of(Kind.STD, ddof));
  }

  /** The skewness of the values as a population. It is null unless they differ. */
  public static RollingAggregation skewness() {
    return new RollingAggregation(AggregationSpec.of(Kind.SKEWNESS));
  }

  /** Their excess kurtosis, which is 0 for a normal distribution. It is null unless they differ. */
  public static RollingAggregation kurtosis() {
    return new RollingAggregation(AggregationSpec.of(Kind.KURTOSIS));
  }

  /**
   * The covariance of a STRUCT of two numbers, over the rows in which neither is null. It divides
   * by their count less {@code ddof}, and is null unless that is positive.
   */
  public static RollingAggregation covariance(int ddof) {
    return new RollingAggregation(AggregationSpec.of(Kind.COVARIANCE, ddof));
  }

  /** Pearson's correlation of such pairs. It is null unless the values of each side differ. */
  public static RollingAggregation correlation() {
    return new RollingAggregation(AggregationSpec.of(Kind.CORRELATION));
  }

  /** A statistic of the least-squares line through a STRUCT of two numbers: y, and then x. */
  public static RollingAggregation regression(RegressionStatistic statistic) {
    return new RollingAggregation(AggregationSpec.regression(statistic));
  }

  /**
   * Of a STRUCT of a value and an order: the value in the first row with the smallest order. Rows
   * with a null order are skipped.
   */
  public static RollingAggregation minBy() {
    return minBy(TieBreak.FIRST);
  }

  /** Like {@link #minBy()}. LAST is Spark's rule, under which the two zeros tie as well. */
  public static RollingAggregation minBy(TieBreak ties) {
    return new RollingAggregation(AggregationSpec.withTies(Kind.MIN_BY, ties));
  }

  /** Like {@link #minBy()}, for the largest order. */
  public static RollingAggregation maxBy() {
    return maxBy(TieBreak.FIRST);
  }

  /** Like {@link #minBy(TieBreak)}, for the largest order. */
  public static RollingAggregation maxBy(TieBreak ties) {
    return new RollingAggregation(AggregationSpec.withTies(Kind.MAX_BY, ties));
  }

  /** The middle value, or the mean of the middle two, as FLOAT64. */
  public static RollingAggregation median() {
    return new RollingAggregation(AggregationSpec.of(Kind.MEDIAN));
  }

  /** Quantiles from 0 to 1, interpolated linearly. */
  public static RollingAggregation quantile(double... quantiles) {
    return quantile(QuantileMethod.LINEAR, quantiles);
  }

  /** Quantiles from 0 to 1. Quantile q is at position {@code q * (n - 1)} of the sorted values. */
  public static RollingAggregation quantile(QuantileMethod method, double... quantiles) {
    return new RollingAggregation(AggregationSpec.quantile(method, quantiles));
  }

  /** The value at a position, with nulls counted. */
  public static RollingAggregation nth(int offset) {
    return nth(offset, NullPolicy.INCLUDE);
  }

  /** The value at a position from 0, or from the end if negative; null past either end. */
  public static RollingAggregation nth(int offset, NullPolicy nullPolicy) {
    return new RollingAggregation(AggregationSpec.nth(offset, nullPolicy));
  }

  /** The row's position, from 1 at the start of its frame. */
  public static RollingAggregation rowNumber() {
    return new RollingAggregation(AggregationSpec.of(Kind.ROW_NUMBER));
  }

  /** The valid values as a list, in input order. */
  public static RollingAggregation collectList() {
    return collectList(NullPolicy.EXCLUDE);
  }

  /** The values as a list, in input order. */
  public static RollingAggregation collectList(NullPolicy nullPolicy) {
    return new RollingAggregation(AggregationSpec.withNullPolicy(Kind.COLLECT_LIST, nullPolicy));
  }

  /** The distinct valid values as a list. Every NaN is kept. */
  public static RollingAggregation collectSet() {
    return collectSet(NullPolicy.EXCLUDE, NullEquality.UNEQUAL, NaNEquality.UNEQUAL);
  }

  /** The distinct values as a list, in any order. */
  public static RollingAggregation collectSet(
      NullPolicy nullPolicy, NullEquality nullEquality, NaNEquality nanEquality) {
    return new RollingAggregation(
        AggregationSpec.collectSet(nullPolicy, nullEquality, nanEquality));
  }

  /** The value {@code offset} rows later, or null outside the frame. */
  public static RollingAggregation lead(int offset) {
    return lead(offset, null);
  }

  /**
   * The value {@code offset} rows later, or outside the frame this row of {@code defaults}. The
   * caller keeps {@code defaults}, which may be null, open for as long as the aggregation is used.
   */
  public static RollingAggregation lead(int offset, ColumnVector defaults) {
    return new RollingAggregation(AggregationSpec.shift(Kind.LEAD, offset, defaults));
  }

  /** The value {@code offset} rows earlier, or null outside the frame. */
  public static RollingAggregation lag(int offset) {
    return lag(offset, null);
  }

  /** Like {@link #lead(int, ColumnVector)}, looking back. */
  public static RollingAggregation lag(int offset, ColumnVector defaults) {
    return new RollingAggregation(AggregationSpec.shift(Kind.LAG, offset, defaults));
  }
}
