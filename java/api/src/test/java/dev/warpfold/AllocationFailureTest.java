package dev.warpfold;

import static dev.warpfold.Checks.assertContains;
import static dev.warpfold.Checks.rowsOf;
import static dev.warpfold.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.ExtendWith;

/** Refuses each family's allocations from the first on, then from the second on, and so on. */
@ExtendWith(NoLeaks.class)
class AllocationFailureTest {
  private static final GroupByOptions SORTED =
      GroupByOptions.builder().withSortedOutput(true).build();
  private static final GroupByAggregationOnColumn[] THREE = {
      GroupByAggregation.sum().onColumn(1),
      GroupByAggregation.min().onColumn(2),
      GroupByAggregation.mean().onColumn(1)};

  private static Table input() {
    return new Table.TestBuilder()
        .column(1, 1, 2, 2, null)
        .column(0.5, null, 2.0, 4.0, 8.0)
        .column("b", "a", null, "d", "c")
        .column(new Integer[] {2, 1}, null, new Integer[] {}, new Integer[] {3}, null)
        .build();
  }

  /** Each gives a table, a column, a host column or a scalar. */
  private static Map<String, Function<Table, AutoCloseable>> operations() {
    Map<String, Function<Table, AutoCloseable>> all = new LinkedHashMap<>();
    all.put("upload", table -> input());
    all.put("download", table -> {
      try (ColumnVector slice = table.getColumn(3).subVector(1)) {
        return slice.copyToHost();
      }
    });
    all.put("concatenate", table -> Table.concatenate(table, table));
    all.put("gather", table -> table.gather(table.getColumn(0)));
    all.put("encode", table -> table.getColumn(2).dictionaryEncode());
    all.put("round", table -> table.getColumn(1).round());
    all.put("cast", table -> table.getColumn(0).castTo(DType.FLOAT32));
    all.put("sort", table -> table.orderBy(OrderByArg.desc(2), OrderByArg.asc(3)));
    all.put("group", table -> table.groupBy(SORTED, 0).aggregate(THREE));
    all.put("collect", table -> table.groupBy(0).aggregate(
        GroupByAggregation.collectList().onColumn(2), GroupByAggregation.histogram().onColumn(1)));
    all.put("rank values", table -> table.groupBy(0).aggregate(
        GroupByAggregation.median().onColumn(1), GroupByAggregation.nunique().onColumn(2),
        GroupByAggregation.createTDigest(10).onColumn(1)));
    all.put("user's aggregation", table -> table.groupBy(0).aggregate(
        GroupByAggregation.hostUDF(new HostUDFWrapper() {
          @Override
          protected ColumnVector aggregate(GroupedValues groups) {
            return groups.aggregate(GroupByAggregation.max());
          }
        }).onColumn(1)));
    all.put("reduce", table -> table.getColumn(2).max());
    all.put("reduce lists", table -> table.getColumn(3)
        .listReduce(SegmentedReductionAggregation.sum()));
    all.put("reduce by key", table ->
        Runs.reduceByKey(table.getColumn(0), table.getColumn(1), GroupByAggregation.sum()));
    all.put("scan", table -> table.getColumn(1).prefixSum());
    all.put("scan groups", table ->
        table.groupBy(0).scan(GroupByScanAggregation.max().onColumn(2)));
    all.put("window", table -> {
      try (WindowOptions frame =
          WindowOptions.builder().window(Scalar.fromInt(2), Scalar.fromInt(1)).build()) {
        return table.groupBy(0).aggregateWindows(
            RollingAggregation.sum().onColumn(1).overWindow(frame),
            RollingAggregation.collectList().onColumn(2).overWindow(frame));
      }
    });
    all.put("stream", table -> {
      SpillOptions spilling = SpillOptions.builder().withMemoryBudget(500).build();
      try (StreamingGroupBy stream = new StreamingGroupBy(SORTED, spilling, new int[] {0}, THREE)) {
        stream.add(table);
        stream.add(table);
        return stream.finish();
      }
    });
    return all;
  }

  @TestFactory
  Stream<DynamicTest> eachFailureIsReportedAndLeavesNothingBehind() {
    return operations().entrySet().stream()
        .map(each -> dynamicTest(each.getKey(), () -> check(each.getValue())));
  }

  @Test
  void aStreamThatWaitsOutlastsAShortage() throws Exception {
    SpillOptions waiting =
        SpillOptions.builder().withMemoryWait(ChronoUnit.FOREVER.getDuration()).build();
    try (Table table = input();
        StreamingGroupBy stream = new StreamingGroupBy(SORTED, waiting, new int[] {0}, THREE)) {
      refuseAllocations(0, 8);
      try {
        stream.add(table);
      } finally {
        refuseAllocations(0, 0);
      }
      assertEquals(contents(table.groupBy(SORTED, 0).aggregate(THREE)), contents(stream.finish()));
    }
  }

  private static void check(Function<Table, AutoCloseable> operation) throws Exception {
    try (Table table = input()) {
      List<List<Object>> rows = rowsOf(table);
      long live = Warpfold.liveBytes();
      Object wanted = contents(operation.apply(table));
      AutoCloseable result = null;
      int first = 0;
      for (; result == null; first++) {
        refuseAllocations(first, Long.MAX_VALUE);
        try {
          result = operation.apply(table);
        } catch (OutOfMemoryException refusal) {
          assertContains(refusal.getMessage(), "asked for", "in use");
          assertEquals(List.of(), List.of(refusal.getSuppressed()));
          assertEquals(live, Warpfold.liveBytes(), "live bytes after refusing number " + first);
        } finally {
          refuseAllocations(0, 0);
        }
      }
      assertEquals(wanted, contents(result));
      assertTrue(first > 1, "nothing was refused");
      assertEquals(rows, rowsOf(table));
    }
  }

  /** Also closes the result. */
  private static Object contents(AutoCloseable result) throws Exception {
    try (result) {
      if (result instanceof Table) {
        return rowsOf((Table) result);
      } else if (result instanceof ColumnView) {
        return valuesOf((ColumnView) result);
      } else if (result instanceof HostColumnVector) {
        return valuesOf((HostColumnVector) result);
      }
      return result.toString();
    }
  }

  /**
   * Refuses the allocations to come whose numbers, from 0, are in this range. Returns how many were
   * asked for since the last call.
   */
  private static native long refuseAllocations(long start, long end);
}
