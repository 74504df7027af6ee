package dev.warpfold;

import dev.warpfold.AggregationSpec.BitwiseOp;

/** An aggregation that gives one value for each group. */
public final class GroupByAggregation extends Aggregation {
  private GroupByAggregation(AggregationSpec spec) {
    super(spec);
  }

  /**
   * Returns one step of this aggregation, which gives or takes a column of states.
   *
   * @throws IllegalArgumentException unless it is minBy, maxBy, mode, topK, bottomK, approxNunique
   *     or approxQuantile
   */
  public GroupByAggregation inStage(AggregationStage stage) {
    return new GroupByAggregation(spec.inStage(stage));
  }

  /** Applies this aggregation to a column of the table. */
  public GroupByAggregationOnColumn onColumn(int columnIndex) {
    return new GroupByAggregationOnColumn(this, columnIndex, AggregationOnColumn.NO_COLUMN);
  }

  /** Applies this aggregation to two columns of the table, as if they were a STRUCT. */
  public GroupByAggregationOnColumn onColumns(int first, int second) {
    return new GroupByAggregationOnColumn(this, first, Arguments.notNegative(second, "second"));
  }

  /** The total, which for integers is an INT64. See {@link OverflowMode}. */
  public static GroupByAggregation sum() {
    return new GroupByAggregation(AggregationSpec.of(Kind.SUM));
  }

  /** Like {@link #sum()}, with this mode for a result that does not fit. */
  public static GroupByAggregation sum(OverflowMode overflow) {
    return new GroupByAggregation(AggregationSpec.of(Kind.SUM).with(overflow));
  }

  /** The exact total of integers, DECIMAL32 or DECIMAL64, as a DECIMAL128 of the same scale. */
  public static GroupByAggregation wideSum() {
    return new GroupByAggregation(AggregationSpec.of(Kind.WIDE_SUM));
  }

  /** A struct of the total in the input's type and whether the exact total did not fit it. */
  public static GroupByAggregation sumOverflow() {
    return new GroupByAggregation(AggregationSpec.of(Kind.SUM_OVERFLOW));
  }

  /** The total of the squared values, in the type of {@link #sum()}. */
  public static GroupByAggregation sumOfSquares() {
    return new GroupByAggregation(AggregationSpec.of(Kind.SUM_OF_SQUARES));
  }

  /** Like {@link #sumOfSquares()}, with this mode for a result that does not fit. */
  public static GroupByAggregation sumOfSquares(OverflowMode overflow) {
    return new GroupByAggregation(AggregationSpec.of(Kind.SUM_OF_SQUARES).with(overflow));
  }

  /** The product, in the type of {@link #sum()}. */
  public static GroupByAggregation product() {
    return new GroupByAggregation(AggregationSpec.of(Kind.PRODUCT));
  }

  /** Like {@link #product()}, with this mode for a result that does not fit. */
  public static GroupByAggregation product(OverflowMode overflow) {
    return new GroupByAggregation(AggregationSpec.of(Kind.PRODUCT).with(overflow));
  }

  /** The smallest value. NaN is above every number, and -0.0 is below 0.0. */
  public static GroupByAggregation min() {
    return new GroupByAggregation(AggregationSpec.of(Kind.MIN));
  }

  /** The largest value, in the order of {@link #min}. */
  public static GroupByAggregation max() {
    return new GroupByAggregation(AggregationSpec.of(Kind.MAX));
  }

  /** The first input row that holds the smallest value, as INT32. */
  public static GroupByAggregation argMin() {
    return new GroupByAggregation(AggregationSpec.of(Kind.ARGMIN));
  }

  /** The first input row that holds the largest value, as INT32. */
  public static GroupByAggregation argMax() {
    return new GroupByAggregation(AggregationSpec.of(Kind.ARGMAX));
  }

  /** The number of valid values, as INT32. */
  public static GroupByAggregation count() {
    return count(NullPolicy.EXCLUDE);
  }

  /** The number of valid values, or with INCLUDE of rows, as INT32. */
  public static GroupByAggregation count(NullPolicy nullPolicy) {
    return new GroupByAggregation(AggregationSpec.withNullPolicy(Kind.COUNT, nullPolicy));
  }

  /** Like {@link #count(NullPolicy)}, as INT64. */
  public static GroupByAggregation wideCount(NullPolicy nullPolicy) {
    return new GroupByAggregation(AggregationSpec.withNullPolicy(Kind.WIDE_COUNT, nullPolicy));
  }

  /** Whether some value is not zero. */
  public static GroupByAggregation any() {
    return new GroupByAggregation(AggregationSpec.of(Kind.ANY));
  }

  /** Whether no value is zero. */
  public static GroupByAggregation all() {
    return new GroupByAggregation(AggregationSpec.of(Kind.ALL));
  }

  /** The mean: FLOAT64, or for decimals and durations the nearest value of the input's type. */
  public static GroupByAggregation mean() {
    return new GroupByAggregation(AggregationSpec.of(Kind.MEAN));
  }

  /** The sample variance. */
  public static GroupByAggregation variance() {
    return variance(1);
  }

  /** The variance with {@code count - ddof} as its divisor. */
  public static GroupByAggregation variance(int ddof) {
    return new GroupByAggregation(AggregationSpec.of(Kind.VARIANCE, ddof));
  }

  /** The sample standard deviation. */
  public static GroupByAggregation standardDeviation() {
    return standardDeviation(1);
  }

  /** The square root of {@link #variance(int)}. */
  public static GroupByAggregation standardDeviation(int ddof) {
    return new GroupByAggregation(AggregationSpec.of(Kind.STD, ddof));
  }

  /** The skewness of the values as a population. It is null unless they differ. */
  public static GroupByAggregation skewness() {
    return new GroupByAggregation(AggregationSpec.of(Kind.SKEWNESS));
  }

  /** Their excess kurtosis, which is 0 for a normal distribution. It is null unless they differ. */
  public static GroupByAggregation kurtosis() {
    return new GroupByAggregation(AggregationSpec.of(Kind.KURTOSIS));
  }

  /**
   * The covariance of a STRUCT of two numbers, over the rows in which neither is null. It divides
   * by their count less {@code ddof}, and is null unless that is positive.
   */
  public static GroupByAggregation covariance(int ddof) {
    return new GroupByAggregation(AggregationSpec.of(Kind.COVARIANCE, ddof));
  }

  /** Pearson's correlation of such pairs. It is null unless the values of each side differ. */
  public static GroupByAggregation correlation() {
    return new GroupByAggregation(AggregationSpec.of(Kind.CORRELATION));
  }

  /**
   * The state of such pairs, as a STRUCT: the INT64 count, the two means, the two sums of squared
   * distances from them, the sum of the distances' products, and what each mean lost in rounding.
   * Given a column of these states, it merges them.
   */
  public static GroupByAggregation coMoments() {
    return new GroupByAggregation(AggregationSpec.of(Kind.CO_MOMENTS));
  }

  /** A statistic of the least-squares line through a STRUCT of two numbers: y, and then x. */
  public static GroupByAggregation regression(RegressionStatistic statistic) {
    return new GroupByAggregation(AggregationSpec.regression(statistic));
  }

  /**
   * Of a STRUCT of a value and an order: the value in the first row with the smallest order. Rows
   * with a null order are skipped.
   */
  public static GroupByAggregation minBy() {
    return minBy(TieBreak.FIRST);
  }

  /** Like {@link #minBy()}. LAST is Spark's rule, under which the two zeros tie as well. */
  public static GroupByAggregation minBy(TieBreak ties) {
    return new GroupByAggregation(AggregationSpec.withTies(Kind.MIN_BY, ties));
  }

  /** Like {@link #minBy()}, for the largest order. */
  public static GroupByAggregation maxBy() {
    return maxBy(TieBreak.FIRST);
  }

  /** Like {@link #minBy(TieBreak)}, for the largest order. */
  public static GroupByAggregation maxBy(TieBreak ties) {
    return new GroupByAggregation(AggregationSpec.withTies(Kind.MAX_BY, ties));
  }

  /** The commonest valid value, or the smallest of several. */
  public static GroupByAggregation mode() {
    return mode(TieBreak.FIRST);
  }

  /** Like {@link #mode()}. With LAST, ties go to the greatest value. */
  public static GroupByAggregation mode(TieBreak ties) {
    return new GroupByAggregation(AggregationSpec.withTies(Kind.MODE, ties));
  }

  /**
   * The moments of FLOAT64s, as the STRUCT that {@link #mergeM2} takes.
   *
   * @param order 2 for the count, the mean and M2; or 4 for those, the mean's rounding error, M3
   *     and M4
   */
  public static GroupByAggregation moments(int order) {
    return new GroupByAggregation(AggregationSpec.of(Kind.MOMENTS, order));
  }

  /** A list of the {@code k} largest valid values, descending. It is shorter if there are fewer. */
  public static GroupByAggregation topK(int k) {
    return new GroupByAggregation(AggregationSpec.withLimit(Kind.TOP_K, k));
  }

  /** A list of the {@code k} smallest valid values, ascending. */
  public static GroupByAggregation bottomK(int k) {
    return new GroupByAggregation(AggregationSpec.withLimit(Kind.BOTTOM_K, k));
  }

  /**
   * An INT64 estimate of the number of distinct valid values, the same as Spark's {@code
   * approx_count_distinct}. Its relative standard deviation is about {@code rsd}, which is from
   * 0.00217 to 0.391.
   */
  public static GroupByAggregation approxNunique(double rsd) {
    return new GroupByAggregation(AggregationSpec.approxNunique(rsd));
  }

  /**
   * For each quantile q of n valid values, one of them whose rank is within {@code n / accuracy} of
   * {@code ceil(q * n)}. Several quantiles give a list.
   */
  public static GroupByAggregation approxQuantile(int accuracy, double... quantiles) {
    return new GroupByAggregation(AggregationSpec.approxQuantile(accuracy, quantiles));
  }

  /** The sum of squared distances from the mean. */
  public static GroupByAggregation M2() {
    return new GroupByAggregation(AggregationSpec.of(Kind.M2));
  }

  /**
   * Combines structs of count, mean and {@link #M2} into one. They may go on with the mean's
   * rounding error, M3 and M4.
   */
  public static GroupByAggregation mergeM2() {
    return new GroupByAggregation(AggregationSpec.of(Kind.MERGE_M2));
  }

  /** The middle value, or the mean of the middle two, as FLOAT64. */
  public static GroupByAggregation median() {
    return new GroupByAggregation(AggregationSpec.of(Kind.MEDIAN));
  }

  /** Quantiles from 0 to 1, interpolated linearly. */
  public static GroupByAggregation quantile(double... quantiles) {
    return quantile(QuantileMethod.LINEAR, quantiles);
  }

  /** Quantiles from 0 to 1. Quantile q is at position {@code q * (n - 1)} of the sorted values. */
  public static GroupByAggregation quantile(QuantileMethod method, double... quantiles) {
    return new GroupByAggregation(AggregationSpec.quantile(method, quantiles));
  }

  /** The number of distinct valid values. */
  public static GroupByAggregation nunique() {
    return nunique(NullPolicy.EXCLUDE);
  }

  /** The number of distinct values; with INCLUDE all nulls count as one more. */
  public static GroupByAggregation nunique(NullPolicy nullPolicy) {
    return new GroupByAggregation(AggregationSpec.withNullPolicy(Kind.NUNIQUE, nullPolicy));
  }

  /** The value at a position, with nulls counted. */
  public static GroupByAggregation nth(int offset) {
    return nth(offset, NullPolicy.INCLUDE);
  }

  /** The value at a position from 0, or from the end if negative; null past either end. */
  public static GroupByAggregation nth(int offset, NullPolicy nullPolicy) {
    return new GroupByAggregation(AggregationSpec.nth(offset, nullPolicy));
  }

  /** The valid values as a list, in input order. */
  public static GroupByAggregation collectList() {
    return collectList(NullPolicy.EXCLUDE);
  }

  /** The values as a list, in input order. */
  public static GroupByAggregation collectList(NullPolicy nullPolicy) {
    return new GroupByAggregation(AggregationSpec.withNullPolicy(Kind.COLLECT_LIST, nullPolicy));
  }

  /** The distinct valid values as a list. Every NaN is kept. */
  public static GroupByAggregation collectSet() {
    return collectSet(NullPolicy.EXCLUDE, NullEquality.UNEQUAL, NaNEquality.UNEQUAL);
  }

  /** The distinct values as a list, in any order. */
  public static GroupByAggregation collectSet(
      NullPolicy nullPolicy, NullEquality nullEquality, NaNEquality nanEquality) {
    return new GroupByAggregation(
        AggregationSpec.collectSet(nullPolicy, nullEquality, nanEquality));
  }

  /** Lists joined in input order. */
  public static GroupByAggregation mergeLists() {
    return new GroupByAggregation(AggregationSpec.of(Kind.MERGE_LISTS));
  }

  /** Lists joined without repeats. Every null and NaN is kept. */
  public static GroupByAggregation mergeSets() {
    return mergeSets(NullEquality.UNEQUAL, NaNEquality.UNEQUAL);
  }

  /** Lists joined without repeats, in any order. */
  public static GroupByAggregation mergeSets(NullEquality nullEquality, NaNEquality nanEquality) {
    return new GroupByAggregation(AggregationSpec.mergeSets(nullEquality, nanEquality));
  }

  /** A t-digest of at most {@code delta} centroids. */
  public static GroupByAggregation createTDigest(int delta) {
    return new GroupByAggregation(AggregationSpec.of(Kind.TDIGEST, delta));
  }

  /** Combines t-digests into one of at most {@code delta} centroids. */
  public static GroupByAggregation mergeTDigest(int delta) {
    return new GroupByAggregation(AggregationSpec.of(Kind.MERGE_TDIGEST, delta));
  }

  /** Each distinct value, null included, with the number of rows that hold it. */
  public static GroupByAggregation histogram() {
    return new GroupByAggregation(AggregationSpec.of(Kind.HISTOGRAM));
  }

  /** Combines histograms by adding their counts. */
  public static GroupByAggregation mergeHistogram() {
    return new GroupByAggregation(AggregationSpec.of(Kind.MERGE_HISTOGRAM));
  }

  /** The bits that are set in every value. */
  public static GroupByAggregation bitAnd() {
    return new GroupByAggregation(AggregationSpec.bitwise(BitwiseOp.AND));
  }

  /** The bits that are set in some value. */
  public static GroupByAggregation bitOr() {
    return new GroupByAggregation(AggregationSpec.bitwise(BitwiseOp.OR));
  }

  /** The bits that are set in an odd number of values. */
  public static GroupByAggregation bitXor() {
    return new GroupByAggregation(AggregationSpec.bitwise(BitwiseOp.XOR));
  }

  /** An aggregation defined in Java. */
  public static GroupByAggregation hostUDF(HostUDFWrapper udf) {
    return new GroupByAggregation(AggregationSpec.hostUdf(udf));
  }
}
