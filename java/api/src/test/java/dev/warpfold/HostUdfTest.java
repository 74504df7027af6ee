package dev.warpfold;

import static dev.warpfold.Checks.assertColumn;
import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;

@ExtendWith(NoLeaks.class)
class HostUdfTest {
  /** Each group's values, then its count of valid ones. */
  private static final HostUDFWrapper DESCRIBE = udf(groups -> {
    List<Object> values = valuesOf(groups.getValues());
    List<Object> offsets = valuesOf(groups.getOffsets());
    try (ColumnVector counts = groups.aggregate(GroupByAggregation.count())) {
      String[] texts = new String[groups.getGroupCount()];
      for (int i = 0; i < texts.length; i++) {
        texts[i] = values.subList((int) offsets.get(i), (int) offsets.get(i + 1))
            + " " + valuesOf(counts).get(i);
      }
      return ColumnVector.fromStrings(texts);
    }
  });

  private static final HostUDFWrapper TOTAL =
      udf(groups -> groups.aggregate(GroupByAggregation.sum()));

  private static HostUDFWrapper udf(Function<GroupedValues, ColumnVector> body) {
    return new HostUDFWrapper() {
      @Override
      protected ColumnVector aggregate(GroupedValues groups) {
        return body.apply(groups);
      }
    };
  }

  private static Table sample() {
    return new Table.TestBuilder().column(7, 6, 7, 5, 6).column(1, null, 3, null, 5).build();
  }

  private static Table byKey(Table table, HostUDFWrapper udf) {
    return table.groupBy(0).aggregate(
        GroupByAggregation.hostUDF(TOTAL).onColumn(1),
        GroupByAggregation.hostUDF(udf).onColumn(1),
        GroupByAggregation.max().onColumn(1));
  }

  /** Hands over a call in each context. None closes its result, so each should fail. */
  private static void inEachContext(HostUDFWrapper udf, Consumer<Executable> check) {
    try (Table table = sample(); ColumnVector offsets = ColumnVector.fromInts(0, 2, 5)) {
      ColumnVector values = table.getColumn(1);
      check.accept(() -> byKey(table, udf));
      check.accept(() -> values.reduce(ReductionAggregation.hostUDF(udf)));
      check.accept(
          () -> values.segmentedReduce(offsets, SegmentedReductionAggregation.hostUDF(udf)));
      assertColumn(values, DType.INT32, 1, null, 3, null, 5);
    }
  }

  @Test
  void groupsAscendAndKeepTheirRowsInOrder() {
    try (Table table = sample()) {
      assertRows(byKey(table, DESCRIBE),
          row(5, null, "[null] 0", null), row(6, 5L, "[null, 5] 1", 5), row(7, 4L, "[1, 3] 2", 3));
    }
  }

  @Test
  void noRowsGiveTheUdfsOwnType() {
    try (ColumnVector none = ColumnVector.fromInts();
        Table table = new Table(none, none);
        Table result = byKey(table, DESCRIBE);
        Scalar whole = none.reduce(ReductionAggregation.hostUDF(DESCRIBE))) {
      assertColumn(result.getColumn(1), DType.INT64);
      assertColumn(result.getColumn(2), DType.STRING);
      assertEquals("[] 0", whole.getJavaString());
    }
  }

  @Test
  void reductionsTakeTheColumnAsOneGroupAndConvertTheResult() {
    try (ColumnVector values = ColumnVector.fromBoxedInts(9, 1, null, 3);
        ColumnVector encoded = values.dictionaryEncode();
        ColumnVector slice = encoded.subVector(1);
        Scalar text = slice.reduce(ReductionAggregation.hostUDF(DESCRIBE));
        Scalar total = slice.reduce(ReductionAggregation.hostUDF(TOTAL), DType.FLOAT64)) {
      assertEquals("[1, null, 3] 2", text.getJavaString());
      assertEquals(4.0, total.getDouble());
      assertRefused(CudfException.class,
          () -> slice.reduce(ReductionAggregation.hostUDF(DESCRIBE), DType.INT32),
          "HOST_UDF", "STRING", "INT32");
    }
  }

  @Test
  void segmentsAreNullWhenEmptyOrAsThePolicySays() {
    SegmentedReductionAggregation describe = SegmentedReductionAggregation.hostUDF(DESCRIBE);
    try (Table table = sample();
        ColumnVector offsets = ColumnVector.fromInts(1, 2, 3, 3, 5);
        ColumnVector lists = table.getColumn(1).makeListFromOffsets(4, offsets)) {
      ColumnVector values = table.getColumn(1);
      assertResult(values.segmentedReduce(offsets, describe),
          DType.STRING, "[null] 0", "[3] 1", null, "[null, 5] 1");
      assertResult(lists.listReduce(describe, NullPolicy.INCLUDE),
          DType.STRING, null, "[3] 1", null, null);
      assertResult(lists.listReduce(SegmentedReductionAggregation.hostUDF(TOTAL), DType.INT8),
          DType.INT8, null, (byte) 3, null, (byte) 5);
    }
  }

  @Test
  void oneUdfMayAskForAnother() {
    HostUDFWrapper outer = udf(groups -> groups.aggregate(GroupByAggregation.hostUDF(TOTAL)));
    try (Table table = sample(); Table result = byKey(table, outer)) {
      assertColumn(result.getColumn(2), DType.INT64, null, 5L, 4L);
    }
  }

  @Test
  void whatTheUdfThrowsReachesTheCallerIntact() {
    RuntimeException exception = new UnsupportedOperationException("its own");
    inEachContext(udf(groups -> {
      groups.getValues().close();
      throw exception;
    }), call -> assertSame(exception, assertThrows(RuntimeException.class, call)));
    Error error = new StackOverflowError();
    inEachContext(udf(groups -> {
      throw error;
    }), call -> assertSame(error, assertThrows(Error.class, call)));
    assertEquals(0, exception.getSuppressed().length + error.getSuppressed().length);
  }

  @Test
  void wrongResultsAreRefusedByName() {
    Class<IllegalArgumentException> malformed = IllegalArgumentException.class;
    inEachContext(udf(groups -> null),
        call -> assertRefused(malformed, call, "HOST_UDF dev.warpfold.HostUdfTest", "null"));
    inEachContext(udf(groups -> groups.getValues().copyToColumnVector()),
        call -> assertRefused(malformed, call, "HOST_UDF", "returned 5 rows for"));
    inEachContext(udf(groups -> {
      try (ColumnVector counts = groups.aggregate(GroupByAggregation.count())) {
        return counts;
      }
    }), call -> assertRefused(IllegalStateException.class, call, "HOST_UDF", "closed"));
    inEachContext(new HostUDFWrapper() {},
        call -> assertRefused(CudfException.class, call, "does not override aggregate"));
    inEachContext(udf(groups -> groups.aggregate(GroupByAggregation.mergeLists())),
        call -> assertRefused(CudfException.class, call, "MERGE_LISTS of INT32"));
  }

  @Test
  void theGroupsCannotBeUsedAfterTheCall() {
    List<GroupedValues> kept = new ArrayList<>();
    try (Table table = sample()) {
      byKey(table, udf(groups -> {
        kept.add(groups);
        return groups.aggregate(GroupByAggregation.min());
      })).close();
    }
    assertThrows(IllegalStateException.class, () -> kept.get(0).getValues().copyToHost());
    assertThrows(
        IllegalStateException.class, () -> kept.get(0).aggregate(GroupByAggregation.min()));
  }
}
