package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.warpfold.Aggregation.Kind;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The kind table and the factories, checked against what native code builds from them. */
class AggregationTest {
  private static final HostUDFWrapper UDF = new HostUDFWrapper() {};
  private static final Class<IllegalArgumentException> MALFORMED = IllegalArgumentException.class;

  /** One row of the expected table: an aggregation, its ID and what native code must make of it. */
  private static final class Sent {
    final Aggregation aggregation;
    final int id;
    final String built;

    Sent(int id, Aggregation aggregation, String built) {
      this.aggregation = aggregation;
      this.id = id;
      this.built = built;
    }

    @Override
    public String toString() {
      return built;
    }
  }

  static Stream<Sent> everyKind() {
    return Stream.of(
        new Sent(0, GroupByAggregation.sum(), "SUM None"),
        new Sent(1, GroupByAggregation.product(), "PRODUCT None"),
        new Sent(2, GroupByAggregation.min(), "MIN None"),
        new Sent(3, GroupByAggregation.max(), "MAX None"),
        new Sent(4, GroupByAggregation.count(), "COUNT Nulls(Exclude)"),
        new Sent(4, GroupByAggregation.count(NullPolicy.INCLUDE), "COUNT Nulls(Include)"),
        new Sent(5, GroupByAggregation.any(), "ANY None"),
        new Sent(6, GroupByAggregation.all(), "ALL None"),
        new Sent(7, GroupByAggregation.sumOfSquares(), "SUM_OF_SQUARES None"),
        new Sent(8, GroupByAggregation.mean(), "MEAN None"),
        new Sent(9, GroupByAggregation.variance(), "VARIANCE Ddof(1)"),
        new Sent(9, GroupByAggregation.variance(0), "VARIANCE Ddof(0)"),
        new Sent(10, GroupByAggregation.standardDeviation(), "STD Ddof(1)"),
        new Sent(10, GroupByAggregation.standardDeviation(2), "STD Ddof(2)"),
        new Sent(11, GroupByAggregation.median(), "MEDIAN None"),
        new Sent(12, GroupByAggregation.quantile(0.9, 0.1),
            "QUANTILE Quantiles { method: Linear, quantiles: [0.9, 0.1] }"),
        quantile(QuantileMethod.LOWER, "Lower"),
        quantile(QuantileMethod.HIGHER, "Higher"),
        quantile(QuantileMethod.MIDPOINT, "Midpoint"),
        quantile(QuantileMethod.NEAREST, "Nearest"),
        new Sent(13, GroupByAggregation.argMax(), "ARGMAX None"),
        new Sent(14, GroupByAggregation.argMin(), "ARGMIN None"),
        new Sent(15, GroupByAggregation.nunique(), "NUNIQUE Nulls(Exclude)"),
        new Sent(15, GroupByAggregation.nunique(NullPolicy.INCLUDE), "NUNIQUE Nulls(Include)"),
        new Sent(16, GroupByAggregation.nth(-2), "NTH_ELEMENT Nth { index: -2, nulls: Include }"),
        new Sent(16, GroupByAggregation.nth(3, NullPolicy.EXCLUDE),
            "NTH_ELEMENT Nth { index: 3, nulls: Exclude }"),
        new Sent(17, RollingAggregation.rowNumber(), "ROW_NUMBER None"),
        new Sent(18, GroupByAggregation.collectList(), "COLLECT_LIST Nulls(Exclude)"),
        new Sent(18, GroupByAggregation.collectList(NullPolicy.INCLUDE),
            "COLLECT_LIST Nulls(Include)"),
        new Sent(19, GroupByAggregation.collectSet(), "COLLECT_SET CollectSet"
            + " { nulls: Exclude, null_equality: Unequal, nan_equality: Unequal }"),
        new Sent(19,
            GroupByAggregation.collectSet(
                NullPolicy.INCLUDE, NullEquality.EQUAL, NaNEquality.UNEQUAL),
            "COLLECT_SET CollectSet"
                + " { nulls: Include, null_equality: Equal, nan_equality: Unequal }"),
        new Sent(19,
            GroupByAggregation.collectSet(
                NullPolicy.INCLUDE, NullEquality.UNEQUAL, NaNEquality.ALL_EQUAL),
            "COLLECT_SET CollectSet"
                + " { nulls: Include, null_equality: Unequal, nan_equality: AllEqual }"),
        new Sent(20, GroupByAggregation.mergeLists(), "MERGE_LISTS None"),
        new Sent(21, GroupByAggregation.mergeSets(),
            "MERGE_SETS MergeSets { null_equality: Unequal, nan_equality: Unequal }"),
        new Sent(21, GroupByAggregation.mergeSets(NullEquality.EQUAL, NaNEquality.UNEQUAL),
            "MERGE_SETS MergeSets { null_equality: Equal, nan_equality: Unequal }"),
        new Sent(22, RollingAggregation.lead(4), "LEAD Offset(4)"),
        new Sent(23, RollingAggregation.lag(5), "LAG Offset(5)"),
        new Sent(24, GroupByAggregation.hostUDF(UDF), "HOST_UDF None"),
        new Sent(25, GroupByAggregation.M2(), "M2 None"),
        new Sent(26, GroupByAggregation.mergeM2(), "MERGE_M2 None"),
        new Sent(27, ScanAggregation.rank(), "RANK None"),
        new Sent(28, ScanAggregation.denseRank(), "DENSE_RANK None"),
        new Sent(29, ScanAggregation.percentRank(), "PERCENT_RANK None"),
        new Sent(30, GroupByAggregation.createTDigest(100), "TDIGEST Delta(100)"),
        new Sent(31, GroupByAggregation.mergeTDigest(200), "MERGE_TDIGEST Delta(200)"),
        new Sent(32, GroupByAggregation.histogram(), "HISTOGRAM None"),
        new Sent(33, GroupByAggregation.mergeHistogram(), "MERGE_HISTOGRAM None"),
        new Sent(34, GroupByAggregation.bitAnd(), "BITWISE_AGG Bitwise(And)"),
        new Sent(34, GroupByAggregation.bitOr(), "BITWISE_AGG Bitwise(Or)"),
        new Sent(34, GroupByAggregation.bitXor(), "BITWISE_AGG Bitwise(Xor)"),
        new Sent(35, GroupByAggregation.sumOverflow(), "SUM_OVERFLOW None"),
        new Sent(1000, GroupByAggregation.wideSum(), "WIDE_SUM None"),
        new Sent(1001, GroupByAggregation.wideCount(NullPolicy.INCLUDE),
            "WIDE_COUNT Nulls(Include)"),
        new Sent(1002, GroupByAggregation.skewness(), "SKEWNESS None"),
        new Sent(1003, GroupByAggregation.kurtosis(), "KURTOSIS None"),
        new Sent(1004, GroupByAggregation.covariance(1), "COVARIANCE Ddof(1)"),
        new Sent(1005, GroupByAggregation.correlation(), "CORRELATION None"),
        new Sent(1006, GroupByAggregation.coMoments(), "CO_MOMENTS None"),
        new Sent(1007, GroupByAggregation.regression(RegressionStatistic.AVG_Y),
            "REGRESSION Regression(AvgY)"),
        new Sent(1008, GroupByAggregation.minBy(), "MIN_BY Ties(First)"),
        new Sent(1009, GroupByAggregation.maxBy(TieBreak.LAST), "MAX_BY Ties(Last)"),
        new Sent(1010, GroupByAggregation.mode(), "MODE Ties(First)"),
        new Sent(1011, GroupByAggregation.topK(3), "TOP_K Limit(3)"),
        new Sent(1012, GroupByAggregation.bottomK(4), "BOTTOM_K Limit(4)"),
        new Sent(1013, GroupByAggregation.approxNunique(0.05), "APPROX_NUNIQUE Precision(9)"),
        new Sent(1014, GroupByAggregation.approxQuantile(99, 0.5),
            "APPROX_QUANTILE ApproxQuantiles { accuracy: 99, quantiles: [0.5] }"),
        new Sent(1015, ScanAggregation.ewma(0.25), "EWMA Alpha(0.25)"),
        new Sent(1016, GroupByAggregation.moments(4), "MOMENTS Order(4)"));
  }

  private static Sent quantile(QuantileMethod method, String name) {
    return new Sent(12, GroupByAggregation.quantile(method, 0.5),
        "QUANTILE Quantiles { method: " + name + ", quantiles: [0.5] }");
  }

  @ParameterizedTest
  @MethodSource("everyKind")
  void nativeCodeBuildsWhatJavaMeant(Sent sent) {
    assertEquals(sent.id, NativeAggregations.build(sent.aggregation));
    assertEquals(sent.built, NativeAggregations.describe(sent.aggregation));
    assertEquals(sent.id, Kind.valueOf(sent.built.split(" ")[0]).getNativeId());
  }

  @Test
  void everyKindIsSent() {
    assertEquals(36 + 17, Kind.values().length);
    assertEquals(Kind.values().length, everyKind().map(sent -> sent.id).distinct().count());
  }

  @Test
  void eachContextHasItsOwnKindsAndTheSameFactories() throws ReflectiveOperationException {
    String reductions = "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 18 19 20 21 24 %s30 31 32 33 34"
        + " 35 1000 1001 1002 1003 1004 1005 1006 1007 1008 1009 1010 1011 1012 1013 1014";
    Map<Class<?>, String> contexts = Map.of(
        GroupByAggregation.class, String.format(reductions, "25 26 ") + " 1016",
        ReductionAggregation.class, String.format(reductions, ""),
        SegmentedReductionAggregation.class, "0 1 2 3 5 6 24",
        ScanAggregation.class, "0 1 2 3 27 28 29 1015",
        GroupByScanAggregation.class, "0 1 2 3 4 27 28 29 1015",
        RollingAggregation.class,
        "0 2 3 4 8 9 10 11 12 13 14 16 17 18 19 22 23 1002 1003 1004 1005 1007 1008 1009");
    Map<String, AggregationSpec> bySignature = new HashMap<>();
    for (Map.Entry<Class<?>, String> context : contexts.entrySet()) {
      List<Integer> ids = new ArrayList<>();
      for (Method factory : context.getKey().getMethods()) {
        if (Modifier.isStatic(factory.getModifiers())) {
          Aggregation made = call(factory);
          assertEquals(made, call(factory));
          assertEquals(made.hashCode(), call(factory).hashCode());
          String signature = factory.getName() + Arrays.toString(factory.getParameterTypes());
          assertEquals(bySignature.computeIfAbsent(signature, first -> made.spec), made.spec);
          ids.add(NativeAggregations.build(made));
        }
      }
      assertEquals(context.getValue(),
          ids.stream().distinct().sorted().map(String::valueOf).collect(Collectors.joining(" ")));
    }
  }

  private static Aggregation call(Method factory) throws ReflectiveOperationException {
    Map<Class<?>, Object> samples = Map.of(int.class, 4, double.class, 0.25,
        double[].class, new double[] {0.5}, HostUDFWrapper.class, UDF);
    Object[] arguments = Arrays.stream(factory.getParameterTypes())
        .map(type -> type.isEnum() ? type.getEnumConstants()[1] : samples.get(type))
        .toArray();
    return (Aggregation) factory.invoke(null, arguments);
  }

  @Test
  void aggregationsDifferByContextKindParameterAndColumn() {
    assertEquals(everyKind().count(), everyKind().map(sent -> sent.aggregation).distinct().count());
    assertNotEquals(GroupByAggregation.sum(), ReductionAggregation.sum());
    assertNotEquals(
        GroupByAggregation.hostUDF(UDF), GroupByAggregation.hostUDF(new HostUDFWrapper() {}));
    try (ColumnVector defaults = ColumnVector.fromInts(1)) {
      assertEquals(RollingAggregation.lag(1, defaults), RollingAggregation.lag(1, defaults));
      assertNotEquals(RollingAggregation.lag(1, defaults), RollingAggregation.lag(1));
    }
    GroupByAggregationOnColumn onTwo = GroupByAggregation.sum().onColumn(2);
    assertEquals(2, onTwo.getColumnIndex());
    assertEquals(onTwo, GroupByAggregation.sum().onColumn(2));
    assertEquals(onTwo.hashCode(), GroupByAggregation.sum().onColumn(2).hashCode());
    assertNotEquals(onTwo, GroupByAggregation.sum().onColumn(3));
    assertNotEquals(onTwo, GroupByAggregation.sum().onColumns(2, 3));
    assertNotEquals(
        GroupByAggregation.mode(), GroupByAggregation.mode().inStage(AggregationStage.FINAL));
    assertNotEquals(onTwo, GroupByScanAggregation.sum().onColumn(2));
    assertNotEquals(onTwo, RollingAggregation.sum().onColumn(2));
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 36, 999, 1017, 1L << 32})
  void unknownIdsAreRefused(long id) {
    NativeRuntime.requireLibrary();
    assertRefused(MALFORMED, () -> NativeAggregations.build(new long[] {id, 0, 0}), "ID " + id);
  }

  @Test
  void malformedParametersAreRefused() {
    assertRefused(MALFORMED, () -> GroupByAggregation.count(null), "nullPolicy");
    assertRefused(MALFORMED, () -> GroupByAggregation.sum().onColumn(-1), "columnIndex is -1");
    assertRefused(MALFORMED,
        () -> NativeAggregations.build(GroupByAggregation.quantile(1.5)), "1.5");
    assertRefused(MALFORMED,
        () -> NativeAggregations.build(GroupByAggregation.createTDigest(0)), "delta");
    assertRefused(MALFORMED, () -> GroupByAggregation.minBy().onColumns(0, -1), "second is -1");
    assertRefused(MALFORMED, () -> NativeAggregations.build(ScanAggregation.ewma(0)), "at most 1");
    assertRefused(MALFORMED,
        () -> GroupByAggregation.sum().inStage(AggregationStage.PARTIAL), "SUM has no stages");
  }

  @Test
  void libraryWithTwoKindsSwappedIsRefusedAtLoad() {
    NativeRuntime.requireLibrary();
    String swapped = NativeRuntime.kindTable()
        .replace("TDIGEST=30 MERGE_TDIGEST=31", "MERGE_TDIGEST=30 TDIGEST=31");
    assertRefused(WarpfoldException.class,
        () -> NativeRuntime.checkKindTable(swapped), "does not match", "MERGE_TDIGEST=30");
  }
}
