package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.warpfold.HostColumnVector.BasicType;
import dev.warpfold.HostColumnVector.ListType;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What the case files cannot say of reductions, scans and {@link Runs}. */
@ExtendWith(NoLeaks.class)
class ReductionTest {
  private static final GroupByAggregation MAX = GroupByAggregation.max();
  private static final GroupByAggregation SUM = GroupByAggregation.sum();

  private static void assertScalar(Scalar expected, Scalar actual) {
    try (expected;
        actual) {
      assertEquals(expected, actual);
    }
  }

  @Test
  void shorthandsHaveTheirOwnTypes() {
    try (ColumnVector ints = ColumnVector.fromBoxedInts(3, null, 1, 5)) {
      assertScalar(Scalar.fromInt(9), ints.sum());
      assertScalar(Scalar.fromInt(15), ints.product());
      assertScalar(Scalar.fromInt(35), ints.sumOfSquares());
      assertScalar(Scalar.fromInt(1), ints.min());
      assertScalar(Scalar.fromInt(5), ints.max());
      assertScalar(Scalar.fromDouble(3), ints.mean());
      assertScalar(Scalar.fromDouble(4), ints.variance());
      assertScalar(Scalar.fromDouble(2), ints.standardDeviation());
      assertScalar(Scalar.fromBool(true), ints.any());
      assertScalar(Scalar.fromBool(true), ints.all());
      assertScalar(Scalar.fromInt(2), ints.argMin());
      assertScalar(Scalar.fromInt(3), ints.argMax());
    }
    try (ColumnVector floats = ColumnVector.fromFloats(1, 3, 5);
        ColumnVector cents = ColumnVector.decimalFromInts(-2, 25, 50)) {
      assertScalar(Scalar.fromFloat(3), floats.mean());
      assertScalar(Scalar.fromFloat(4), floats.variance());
      assertScalar(Scalar.fromFloat(2), floats.standardDeviation());
      assertScalar(Scalar.fromDouble(0.375), cents.mean());
    }
  }

  @Test
  void shorthandsTakeAnOutputType() {
    try (ColumnVector bytes = ColumnVector.fromBytes((byte) 100, (byte) 0, (byte) 50)) {
      assertScalar(Scalar.fromLong(150), bytes.sum(DType.INT64));
      assertScalar(Scalar.fromDouble(0), bytes.product(DType.FLOAT64));
      assertScalar(Scalar.fromInt(12_500), bytes.sumOfSquares(DType.INT32));
      assertScalar(Scalar.fromLong(0), bytes.min(DType.INT64));
      assertScalar(Scalar.fromFloat(100), bytes.max(DType.FLOAT32));
      assertScalar(Scalar.fromFloat(50), bytes.mean(DType.FLOAT32));
      assertScalar(Scalar.fromFloat(2500), bytes.variance(DType.FLOAT32));
      assertScalar(Scalar.fromFloat(50), bytes.standardDeviation(DType.FLOAT32));
      assertScalar(Scalar.fromInt(1), bytes.any(DType.INT32));
      assertScalar(Scalar.fromInt(0), bytes.all(DType.INT32));
      assertRefused(IllegalArgumentException.class, () -> bytes.sum(null), "outType");
    }
  }

  @Test
  void aListComesBackAsAScalar() {
    try (ColumnVector ints = ColumnVector.fromBoxedInts(3, null, 1);
        ColumnVector none = ColumnVector.fromInts();
        Scalar some = ints.reduce(ReductionAggregation.collectList(), DType.LIST);
        Scalar empty = none.reduce(ReductionAggregation.collectList())) {
      assertResult(some.getListAsColumnView(), DType.INT32, 3, 1);
      assertResult(empty.getListAsColumnView(), DType.INT32);
      assertRefused(
          CudfException.class,
          () -> ints.reduce(ReductionAggregation.collectList(), DType.INT32),
          "COLLECT_LIST of INT32 gives LIST");
    }
  }

  @Test
  void listsAndSegmentsSkipNullsByDefault() {
    SegmentedReductionAggregation sum = SegmentedReductionAggregation.sum();
    ListType type = new ListType(true, new BasicType(true, DType.INT32));
    try (ColumnVector lists = ColumnVector.fromLists(type, row(1, 2), null, row(), row(4, null));
        ColumnView values = lists.getChildColumnView(0);
        ColumnView offsets = lists.getListOffsetsView()) {
      assertResult(lists.listReduce(sum), DType.INT32, 3, null, null, 4);
      assertResult(lists.listReduce(sum, DType.INT64), DType.INT64, 3L, null, null, 4L);
      assertResult(lists.listReduce(sum, NullPolicy.INCLUDE), DType.INT32, 3, null, null, null);
      assertResult(
          lists.listReduce(sum, NullPolicy.INCLUDE, DType.INT64),
          DType.INT64, 3L, null, null, null);
      assertResult(values.segmentedReduce(offsets, sum), DType.INT32, 3, null, null, 4);
      assertResult(
          values.segmentedReduce(offsets, sum, DType.INT64), DType.INT64, 3L, null, null, 4L);
      assertRefused(CudfException.class, () -> values.listReduce(sum), "takes lists");
      assertRefused(
          IllegalArgumentException.class, () -> values.segmentedReduce(null, sum), "offsets");
    }
  }

  @Test
  void scansAreInclusiveAndSkipNullsByDefault() {
    try (ColumnVector ints = ColumnVector.fromBoxedInts(4, 1, null, 2)) {
      assertResult(ints.prefixSum(), DType.INT32, 4, 5, null, 7);
      assertResult(ints.scan(ScanAggregation.min()), DType.INT32, 4, 1, null, 1);
      assertResult(
          ints.scan(ScanAggregation.sum(), ScanType.EXCLUSIVE), DType.INT32, 0, 4, null, 5);
    }
  }

  @Test
  void groupedScansFollowTheOptions() {
    GroupByOptions options =
        GroupByOptions.builder().withKeysSorted(true).withIgnoreNullKeys(true).build();
    try (Table table =
        new Table.TestBuilder().column(null, 9, 9, 3).column(1, 2, null, null).build()) {
      Table.GroupByOperation groups = table.groupBy(options, 0);
      assertRows(
          groups.scan(GroupByScanAggregation.count().onColumn(1)), row(9, 1), row(9, 1), row(3, 0));
      assertRows(
          groups.replaceNulls(ReplacePolicy.PRECEDING.onColumn(1)),
          row(9, 2), row(9, 2), row(3, null));
      assertRefused(
          IllegalArgumentException.class,
          () -> groups.replaceNulls(ReplacePolicy.PRECEDING.onColumn(2)),
          "the replaced column");
    }
    assertEquals(ReplacePolicy.FOLLOWING.onColumn(1), ReplacePolicy.FOLLOWING.onColumn(1));
    assertNotEquals(ReplacePolicy.FOLLOWING.onColumn(1), ReplacePolicy.PRECEDING.onColumn(1));
  }

  @Test
  void runsGoAlongAnyDimension() {
    long[] shape = {2, 3};
    try (ColumnVector values = ColumnVector.fromDoubles(1, 2, 3, Double.NaN, 0, 6);
        ColumnVector three = ColumnVector.fromInts(7, 7, 8);
        ColumnVector two = ColumnVector.fromInts(5, 5)) {
      assertRows(
          Runs.reduceByKey(three, values, SUM, shape, 1, 10),
          row(7, 4.0), row(7, 12.0), row(8, 0.0), row(8, 6.0));
      assertRows(
          Runs.reduceByKey(two, values, MAX, shape, 0),
          row(5, 2.0), row(5, Double.NaN), row(5, 6.0));
      assertRows(Runs.countNonZeroByKey(two, values, shape, 0), row(5, 2), row(5, 2), row(5, 1));
      assertRefused(
          IllegalArgumentException.class,
          () -> Runs.reduceByKey(two, values, SUM, new long[] {-2, -3}, 0),
          "must not be negative");
      assertRefused(
          IllegalArgumentException.class,
          () -> Runs.reduceByKey(two, values, SUM, new long[0], 0),
          "1 to 4 dimensions");
      assertRefused(
          CudfException.class,
          () -> Runs.reduceByKey(values, values, GroupByAggregation.median()),
          "reduce-by-key does not support MEDIAN of FLOAT64");
    }
  }

  @Test
  void raggedReductionsTakeAPrefixOfEachLine() {
    long[] shape = {3, 2};
    try (ColumnVector values = ColumnVector.fromDoubles(1, 3, 5, 2, 4, Double.NaN);
        ColumnVector lengths = ColumnVector.fromInts(3, 2);
        ColumnVector ofRows = ColumnVector.fromInts(0, 1, 2)) {
      assertResult(Runs.raggedReduce(values, shape, 0, lengths, MAX), DType.FLOAT64, 5.0, 4.0);
      assertResult(
          Runs.raggedReduce(values, shape, 1, ofRows, SUM, 1), DType.FLOAT64, null, 3.0, 6.0);
    }
  }

  @Test
  void aLongRunAddsItsPartialCounts() {
    int rows = 70_001;
    try (ColumnVector keys = ColumnVector.fromInts(new int[rows]);
        ColumnVector values =
            ColumnVector.fromInts(IntStream.range(0, rows).map(i -> i % 3).toArray())) {
      assertRows(Runs.countNonZeroByKey(keys, values), row(0, 46_667));
    }
  }
}
