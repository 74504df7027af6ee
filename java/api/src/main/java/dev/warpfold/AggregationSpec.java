package dev.warpfold;

import dev.warpfold.Aggregation.Kind;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;

/** A kind and its parameters, in any context. */
final class AggregationSpec {
  enum BitwiseOp {
    AND,
    OR,
    XOR
  }

  private static final double[] NO_DOUBLES = {};

  /** Their first integer parameter is an {@link AggregationStage}. */
  private static final Set<Kind> STAGED = EnumSet.range(Kind.MIN_BY, Kind.APPROX_QUANTILE);

  private static final int FIRST_INTEGER = 2;
  private static final long COMPLETE = AggregationStage.COMPLETE.ordinal();

  /**
   * The kind's ID, its integer parameters, then the bits of its doubles, each list after its
   * length. An enum goes as its ordinal.
   */
  private final long[] parameters;

  /** Null to follow the setting. */
  private final OverflowMode overflow;

  private final Kind kind;

  /** The defaults of a lead or lag, or a host UDF. Null for other kinds. */
  private final Object attachment;

  private AggregationSpec(Kind kind, long[] integers, double[] doubles, Object attachment) {
    LongBuffer buffer = LongBuffer.allocate(3 + integers.length + doubles.length);
    buffer.put(kind.nativeId).put(integers.length).put(integers).put(doubles.length);
    for (double value : doubles) {
      buffer.put(Double.doubleToLongBits(value));
    }
    this.parameters = buffer.array();
    this.overflow = null;
    this.kind = kind;
    this.attachment = attachment;
  }

  private AggregationSpec(AggregationSpec spec, long[] parameters, OverflowMode overflow) {
    this.parameters = parameters;
    this.overflow = overflow;
    this.kind = spec.kind;
    this.attachment = spec.attachment;
  }

  static AggregationSpec of(Kind kind, long... integers) {
    return new AggregationSpec(kind, integers, NO_DOUBLES, null);
  }

  static AggregationSpec withNullPolicy(Kind kind, NullPolicy nullPolicy) {
    return of(kind, word(nullPolicy, "nullPolicy"));
  }

  static AggregationSpec quantile(QuantileMethod method, double[] quantiles) {
    long[] integers = {word(method, "method")};
    return new AggregationSpec(
        Kind.QUANTILE, integers, Arguments.notNull(quantiles, "quantiles"), null);
  }

  static AggregationSpec nth(int offset, NullPolicy nullPolicy) {
    return of(Kind.NTH_ELEMENT, offset, word(nullPolicy, "nullPolicy"));
  }

  static AggregationSpec collectSet(NullPolicy policy, NullEquality nulls, NaNEquality nans) {
    return of(
        Kind.COLLECT_SET,
        word(policy, "nullPolicy"),
        word(nulls, "nullEquality"),
        word(nans, "nanEquality"));
  }

  static AggregationSpec mergeSets(NullEquality nulls, NaNEquality nans) {
    return of(Kind.MERGE_SETS, word(nulls, "nullEquality"), word(nans, "nanEquality"));
  }

  static AggregationSpec bitwise(BitwiseOp op) {
    return of(Kind.BITWISE_AGG, op.ordinal());
  }

  static AggregationSpec regression(RegressionStatistic statistic) {
    return of(Kind.REGRESSION, word(statistic, "statistic"));
  }

  static AggregationSpec withTies(Kind kind, TieBreak ties) {
    return of(kind, COMPLETE, word(ties, "ties"));
  }

  static AggregationSpec withLimit(Kind kind, int k) {
    return of(kind, COMPLETE, k);
  }

  static AggregationSpec approxNunique(double rsd) {
    return new AggregationSpec(
        Kind.APPROX_NUNIQUE, new long[] {COMPLETE}, new double[] {rsd}, null);
  }

  static AggregationSpec approxQuantile(int accuracy, double[] quantiles) {
    long[] integers = {COMPLETE, accuracy};
    return new AggregationSpec(
        Kind.APPROX_QUANTILE, integers, Arguments.notNull(quantiles, "quantiles"), null);
  }

  static AggregationSpec ewma(double alpha) {
    return new AggregationSpec(Kind.EWMA, new long[0], new double[] {alpha}, null);
  }

  static AggregationSpec shift(Kind kind, int offset, ColumnVector defaults) {
    return new AggregationSpec(kind, new long[] {offset}, NO_DOUBLES, defaults);
  }

  static AggregationSpec hostUdf(HostUDFWrapper udf) {
    return new AggregationSpec(
        Kind.HOST_UDF, new long[0], NO_DOUBLES, Arguments.notNull(udf, "udf"));
  }

  AggregationSpec with(OverflowMode mode) {
    return new AggregationSpec(this, parameters, Arguments.notNull(mode, "overflow"));
  }

  AggregationSpec inStage(AggregationStage stage) {
    if (!STAGED.contains(kind)) {
      throw new IllegalArgumentException(kind + " has no stages; these have: " + STAGED);
    }
    long[] staged = parameters.clone();
    staged[FIRST_INTEGER] = word(stage, "stage");
    return new AggregationSpec(this, staged, overflow);
  }

  OverflowMode overflow() {
    return overflow == null ? Settings.overflow() : overflow;
  }

  /** What crosses JNI: the parameters, then the overflow mode. */
  long[] words() {
    long[] words = Arrays.copyOf(parameters, wordCount());
    words[parameters.length] = overflow().ordinal();
    return words;
  }

  int wordCount() {
    return parameters.length + 1;
  }

  /** Null unless this is a host UDF. */
  HostUDFWrapper udf() {
    return kind == Kind.HOST_UDF ? (HostUDFWrapper) attachment : null;
  }

  /** The defaults of a lead or lag; null if there are none. */
  ColumnVector defaults() {
    return attachment instanceof ColumnVector ? (ColumnVector) attachment : null;
  }

  private static long word(Enum<?> value, String name) {
    return Arguments.notNull(value, name).ordinal();
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof AggregationSpec)) {
      return false;
    }
    AggregationSpec that = (AggregationSpec) other;
    return Arrays.equals(parameters, that.parameters)
        && overflow == that.overflow
        && Objects.equals(attachment, that.attachment);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(parameters) + Objects.hash(overflow, attachment);
  }

  @Override
  public String toString() {
    return kind.toString();
  }
}
