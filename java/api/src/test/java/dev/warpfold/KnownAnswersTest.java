package dev.warpfold;

import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.warpfold.Aggregation.Kind;
import dev.warpfold.HostColumnVector.BasicType;
import dev.warpfold.HostColumnVector.DataType;
import dev.warpfold.HostColumnVector.ListType;
import dev.warpfold.HostColumnVector.StructData;
import dev.warpfold.HostColumnVector.StructType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An ID that reached native code off by one would give another answer here, or none. */
@ExtendWith(NoLeaks.class)
class KnownAnswersTest {
  private static final DataType INT = new BasicType(true, DType.INT32);
  private static final DataType LONG = new BasicType(true, DType.INT64);
  private static final DataType DOUBLE = new BasicType(true, DType.FLOAT64);

  private static final Supplier<ColumnVector> NUMBERS =
      () -> ColumnVector.fromBoxedInts(6, null, 2, 6, 14, 7);
  private static final Supplier<ColumnVector> WITH_ZERO = () -> ColumnVector.fromInts(0, 3);
  private static final Supplier<ColumnVector> DOUBLES = () -> ColumnVector.fromDoubles(1, 2, 6);
  private static final Supplier<ColumnVector> LARGE =
      () -> ColumnVector.fromLongs(Long.MAX_VALUE, 2);
  private static final Supplier<ColumnVector> ORDERED = () -> ColumnVector.fromInts(3, 3, 5, 8, 8);
  private static final Supplier<ColumnVector> LISTS =
      () -> ColumnVector.fromLists(new ListType(true, INT), row(4, 1), row(1, 9));
  private static final Supplier<ColumnVector> MOMENTS =
      () -> ColumnVector.fromStructs(
          new StructType(true, LONG, DOUBLE, DOUBLE), struct(2L, 1.0, 2.0), struct(2L, 5.0, 8.0));
  private static final Supplier<ColumnVector> PAIRS =
      () -> ColumnVector.fromStructs(new StructType(true, INT, DOUBLE),
          struct(1, 0.0), struct(2, 6.0), struct(9, null), struct(3, 3.0));
  private static final Supplier<ColumnVector> DIGESTS =
      () -> ColumnVector.fromStructs(
          new StructType(true, listOfStructs(DOUBLE, DOUBLE), DOUBLE, DOUBLE),
          struct(row(struct(9.0, 2.0)), 8.0, 10.0), struct(row(struct(4.0, 3.0)), 1.0, 6.0));
  private static final Supplier<ColumnVector> HISTOGRAMS =
      () -> ColumnVector.fromLists(
          listOfStructs(INT, LONG), row(struct(4, 2L), struct(9, 1L)), row(struct(4, 5L)));

  private static final HostUDFWrapper MAX_AS_DOUBLE = new HostUDFWrapper() {
    @Override
    protected ColumnVector aggregate(GroupedValues groups) {
      try (ColumnVector greatest = groups.aggregate(GroupByAggregation.max())) {
        return greatest.castTo(DType.FLOAT64);
      }
    }
  };

  /** In the order of the IDs. */
  private static final List<Known> KNOWN = List.of(
      new Known(0, GroupByAggregation.sum(), NUMBERS, "INT64 [35]"),
      new Known(1, GroupByAggregation.product(), NUMBERS, "INT64 [7056]"),
      new Known(2, GroupByAggregation.min(), NUMBERS, "INT32 [2]"),
      new Known(3, GroupByAggregation.max(), NUMBERS, "INT32 [14]"),
      new Known(4, GroupByAggregation.count(), NUMBERS, "INT32 [5]"),
      new Known(5, GroupByAggregation.any(), WITH_ZERO, "BOOL8 [true]"),
      new Known(6, GroupByAggregation.all(), WITH_ZERO, "BOOL8 [false]"),
      new Known(7, GroupByAggregation.sumOfSquares(), NUMBERS, "INT64 [321]"),
      new Known(8, GroupByAggregation.mean(), NUMBERS, "FLOAT64 [7]"),
      new Known(9, GroupByAggregation.variance(), NUMBERS, "FLOAT64 [19]"),
      new Known(10, GroupByAggregation.standardDeviation(), NUMBERS, "FLOAT64 [4.358898944]"),
      new Known(11, GroupByAggregation.median(), NUMBERS, "FLOAT64 [6]"),
      new Known(12, GroupByAggregation.quantile(0.875), NUMBERS, "FLOAT64 [10.5]"),
      new Known(13, GroupByAggregation.argMax(), NUMBERS, "INT32 [4]"),
      new Known(14, GroupByAggregation.argMin(), NUMBERS, "INT32 [2]"),
      new Known(15, GroupByAggregation.nunique(), NUMBERS, "INT32 [4]"),
      new Known(16, GroupByAggregation.nth(-1), NUMBERS, "INT32 [7]"),
      new Known(17, RollingAggregation.rowNumber(), NUMBERS, "INT32 [1, 2, 3, 4, 5, 6]"),
      new Known(18, GroupByAggregation.collectList(), NUMBERS, "LIST [[6, 2, 6, 14, 7]]"),
      new Known(19, GroupByAggregation.collectSet(), NUMBERS, "LIST [[6, 2, 14, 7]]"),
      new Known(20, GroupByAggregation.mergeLists(), LISTS, "LIST [[4, 1, 1, 9]]"),
      new Known(21, GroupByAggregation.mergeSets(), LISTS, "LIST [[4, 1, 9]]"),
      new Known(22, RollingAggregation.lead(2), NUMBERS, "INT32 [2, 6, 14, 7, null, null]"),
      new Known(23, RollingAggregation.lag(2), NUMBERS, "INT32 [null, null, 6, null, 2, 6]"),
      new Known(24, GroupByAggregation.hostUDF(MAX_AS_DOUBLE), NUMBERS, "FLOAT64 [14]"),
      new Known(25, GroupByAggregation.M2(), NUMBERS, "FLOAT64 [76]"),
      new Known(26, GroupByAggregation.mergeM2(), MOMENTS, "STRUCT [(4, 3, 26)]"),
      new Known(27, ScanAggregation.rank(), ORDERED, "INT32 [1, 1, 3, 4, 4]"),
      new Known(28, ScanAggregation.denseRank(), ORDERED, "INT32 [1, 1, 2, 3, 3]"),
      new Known(29, ScanAggregation.percentRank(), ORDERED, "FLOAT64 [0, 0, 0.5, 0.75, 0.75]"),
      new Known(30, GroupByAggregation.createTDigest(100), WITH_ZERO,
          "STRUCT [([(0, 1), (3, 1)], 0, 3)]"),
      new Known(31, GroupByAggregation.mergeTDigest(100), DIGESTS,
          "STRUCT [([(4, 3), (9, 2)], 1, 10)]"),
      new Known(32, GroupByAggregation.histogram(), ORDERED, "LIST [[(3, 2), (5, 1), (8, 2)]]"),
      new Known(33, GroupByAggregation.mergeHistogram(), HISTOGRAMS, "LIST [[(4, 7), (9, 1)]]"),
      new Known(34, GroupByAggregation.bitXor(), NUMBERS, "INT32 [11]"),
      new Known(35, GroupByAggregation.sumOverflow(), LARGE,
          "STRUCT [(-9223372036854775807, true)]"),
      new Known(1000, GroupByAggregation.wideSum(), LARGE, "DECIMAL128 [9223372036854775809]"),
      new Known(1001, GroupByAggregation.wideCount(NullPolicy.INCLUDE), NUMBERS, "INT64 [6]"),
      new Known(1002, GroupByAggregation.skewness(), NUMBERS, "FLOAT64 [0.7289846186]"),
      new Known(1003, GroupByAggregation.kurtosis(), NUMBERS, "FLOAT64 [-0.3788088643]"),
      new Known(1004, GroupByAggregation.covariance(1), PAIRS, "FLOAT64 [1.5]"),
      new Known(1005, GroupByAggregation.correlation(), PAIRS, "FLOAT64 [0.5]"),
      new Known(1006, GroupByAggregation.coMoments(), PAIRS,
          "STRUCT [(3, 2, 3, 2, 18, 3, 0, 0)]"),
      new Known(1007, GroupByAggregation.regression(RegressionStatistic.INTERCEPT), PAIRS,
          "FLOAT64 [1.5]"),
      new Known(1008, GroupByAggregation.minBy(), PAIRS, "INT32 [1]"),
      new Known(1009, GroupByAggregation.maxBy(), PAIRS, "INT32 [2]"),
      new Known(1010, GroupByAggregation.mode(), NUMBERS, "INT32 [6]"),
      new Known(1011, GroupByAggregation.topK(2), NUMBERS, "LIST [[14, 7]]"),
      new Known(1012, GroupByAggregation.bottomK(2), NUMBERS, "LIST [[2, 6]]"),
      new Known(1013, GroupByAggregation.approxNunique(0.05), NUMBERS, "INT64 [4]"),
      new Known(1014, GroupByAggregation.approxQuantile(100, 0.7), NUMBERS, "INT32 [7]"),
      new Known(1015, ScanAggregation.ewma(0.5), WITH_ZERO, "FLOAT64 [0, 2]"),
      new Known(1016, GroupByAggregation.moments(4), DOUBLES, "STRUCT [(3, 3, 14, 0, 18, 98)]"));

  private static final class Known {
    final int id;
    final Aggregation aggregation;
    final Supplier<ColumnVector> input;
    final String answer;

    Known(int id, Aggregation aggregation, Supplier<ColumnVector> input, String answer) {
      this.id = id;
      this.aggregation = aggregation;
      this.input = input;
      this.answer = answer;
    }

    @Override
    public String toString() {
      return id + " " + aggregation;
    }
  }

  static List<Known> known() {
    return KNOWN;
  }

  @Test
  void everyKindHasAnAnswer() {
    assertEquals(
        Arrays.stream(Kind.values()).map(Kind::getNativeId).collect(Collectors.toList()),
        KNOWN.stream().map(known -> known.id).collect(Collectors.toList()));
  }

  @ParameterizedTest
  @MethodSource("known")
  void eachIdGivesAnAnswerThatItsNeighboursDoNot(Known known) {
    assertEquals(known.id, NativeAggregations.build(known.aggregation));
    try (ColumnVector input = known.input.get()) {
      assertEquals(known.answer, outcome(known.aggregation, input));
      for (int step : new int[] {-1, 1}) {
        Known neighbour = KNOWN.get(Math.floorMod(KNOWN.indexOf(known) + step, KNOWN.size()));
        assertNotEquals(known.answer, outcome(neighbour.aggregation, input), neighbour::toString);
      }
    }
  }

  private static String outcome(Aggregation aggregation, ColumnVector input) {
    try (ColumnVector result = ofAllRows(aggregation, input)) {
      return result.getType().getTypeId() + " " + show(valuesOf(result));
    } catch (CudfException refusal) {
      return refusal.getMessage();
    }
  }

  private static ColumnVector ofAllRows(Aggregation aggregation, ColumnVector input) {
    if (aggregation instanceof ScanAggregation) {
      return input.scan((ScanAggregation) aggregation);
    }
    if (aggregation instanceof RollingAggregation) {
      try (WindowOptions all =
          WindowOptions.builder().unboundedPreceding().unboundedFollowing().build()) {
        return input.rollingWindow((RollingAggregation) aggregation, all);
      }
    }
    try (ColumnVector keys = ColumnVector.fromInts(new int[(int) input.getRowCount()]);
        Table table = new Table(keys, input);
        Table result = table.groupBy(0).aggregate(((GroupByAggregation) aggregation).onColumn(1))) {
      return result.getColumn(1).incRefCount();
    }
  }

  /** Doubles have ten digits, since their last bits depend on the order of the arithmetic. */
  private static String show(Object value) {
    if (value instanceof Double) {
      return new BigDecimal((Double) value, new MathContext(10)).stripTrailingZeros()
          .toPlainString();
    }
    if (value instanceof StructData) {
      StructData struct = (StructData) value;
      StringJoiner fields = new StringJoiner(", ", "(", ")");
      for (int i = 0; i < struct.getNumFields(); i++) {
        fields.add(show(struct.getField(i)));
      }
      return fields.toString();
    }
    if (value instanceof List) {
      List<String> elements = new ArrayList<>();
      ((List<?>) value).forEach(element -> elements.add(show(element)));
      return elements.toString();
    }
    return String.valueOf(value);
  }

  private static StructData struct(Object... fields) {
    return new StructData(fields);
  }

  private static DataType listOfStructs(DataType... fields) {
    return new ListType(true, new StructType(true, fields));
  }
}
