package dev.warpfold;

/**
 * A kind of aggregation with its parameters. Each subclass has the factories of one context.
 *
 * <p>Aggregations are immutable values that hold no native memory. Unless a factory says otherwise,
 * nulls are skipped and the result is null where no value is valid.
 */
public abstract class Aggregation {
  /** What an aggregation computes. IDs below 1000 are cuDF's. */
  public enum Kind {
    SUM(0),
    PRODUCT(1),
    MIN(2),
    MAX(3),
    COUNT(4),
    ANY(5),
    ALL(6),
    SUM_OF_SQUARES(7),
    MEAN(8),
    VARIANCE(9),
    STD(10),
    MEDIAN(11),
    QUANTILE(12),
    ARGMAX(13),
    ARGMIN(14),
    NUNIQUE(15),
    NTH_ELEMENT(16),
    ROW_NUMBER(17),
    COLLECT_LIST(18),
    COLLECT_SET(19),
    MERGE_LISTS(20),
    MERGE_SETS(21),
    LEAD(22),
    LAG(23),
    HOST_UDF(24),
    M2(25),
    MERGE_M2(26),
    RANK(27),
    DENSE_RANK(28),
    PERCENT_RANK(29),
    TDIGEST(30),
    MERGE_TDIGEST(31),
    HISTOGRAM(32),
    MERGE_HISTOGRAM(33),
    BITWISE_AGG(34),
    SUM_OVERFLOW(35),
    WIDE_SUM(1000),
    WIDE_COUNT(1001),
    SKEWNESS(1002),
    KURTOSIS(1003),
    COVARIANCE(1004),
    CORRELATION(1005),
    CO_MOMENTS(1006),
    REGRESSION(1007),
    MIN_BY(1008),
    MAX_BY(1009),
    MODE(1010),
    TOP_K(1011),
    BOTTOM_K(1012),
    APPROX_NUNIQUE(1013),
    APPROX_QUANTILE(1014),
    EWMA(1015),
    MOMENTS(1016);

    final int nativeId;

    Kind(int nativeId) {
      this.nativeId = nativeId;
    }

    /** Returns the number that stands for this kind in native code. It never changes. */
    public int getNativeId() {
      return nativeId;
    }
  }

  final AggregationSpec spec;

  Aggregation(AggregationSpec spec) {
    this.spec = spec;
  }

  @Override
  public final boolean equals(Object other) {
    return other != null
        && other.getClass() == getClass()
        && spec.equals(((Aggregation) other).spec);
  }

  @Override
  public final int hashCode() {
    return spec.hashCode();
  }

  @Override
  public final String toString() {
    return spec.toString();
  }
}
