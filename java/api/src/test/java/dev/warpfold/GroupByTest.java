package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.decimal;
import static dev.warpfold.Checks.row;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Java side of group-by. Its answers are checked at length by the cases. */
@ExtendWith(NoLeaks.class)
class GroupByTest {
  private static final Class<IllegalArgumentException> MALFORMED = IllegalArgumentException.class;
  private static final GroupByOptions SORTED =
      GroupByOptions.builder().withSortedOutput(true).build();
  private static final GroupByAggregationOnColumn SUM = GroupByAggregation.sum().onColumn(1);
  private static final GroupByAggregationOnColumn WRAPPING_SUM =
      GroupByAggregation.sum(OverflowMode.WRAP).onColumn(1);

  private static Table descendingKeys() {
    return new Table.TestBuilder().column(null, 7, 7, 3).column(1L, 2L, 4L, 8L).build();
  }

  @Test
  void optionsDecideNullKeysAndTheOrderOfGroups() {
    GroupByOptions.Builder presorted = GroupByOptions.builder()
        .withKeysSorted(true).withKeysDescending(true).withKeysNullSmallest(false);
    try (Table table = descendingKeys()) {
      assertRows(table.groupBy(SORTED, 0).aggregate(SUM), row(3, 8L), row(7, 6L), row(null, 1L));
      assertRows(table.groupBy(presorted.build(), 0).aggregate(SUM),
          row(null, 1L), row(7, 6L), row(3, 8L));
      assertRows(table.groupBy(presorted.withIgnoreNullKeys(true).build(), 0).aggregate(SUM),
          row(7, 6L), row(3, 8L));
      try (Table distinct = table.groupBy(0).aggregate()) {
        assertRows(distinct.orderBy(OrderByArg.asc(0)), row(3), row(7), row((Object) null));
      }
    }
  }

  @Test
  void resultsFollowTheRequestNotTheTable() {
    Table.TestBuilder builder =
        new Table.TestBuilder().column(0.5, 1.5).column(3, 4).column("unused", "").column("k", "k");
    try (Table table = builder.build()) {
      assertRows(
          table.groupBy(3, 3).aggregate(SUM, GroupByAggregation.mean().onColumn(0), SUM,
              GroupByAggregation.wideSum().onColumn(1),
              GroupByAggregation.wideCount(NullPolicy.INCLUDE).onColumn(3)),
          row("k", "k", 7L, 1.0, 7L, decimal("7"), 2L));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 1000, 40_000})
  void randomTablesMatchJavaMap(int groups) {
    Random random = new Random(groups);
    String[] keys = new String[50_000];
    Long[] values = new Long[keys.length];
    Map<String, List<Long>> expected = new TreeMap<>();
    for (int i = 0; i < keys.length; i++) {
      keys[i] = "key " + random.nextInt(groups);
      values[i] = random.nextInt(4) == 0 ? null : random.nextLong();
      expected.computeIfAbsent(keys[i], key -> new ArrayList<>()).add(values[i]);
    }
    List<?>[] rows = expected.entrySet().stream().map(GroupByTest::summary).toArray(List<?>[]::new);
    try (Table plain = new Table.TestBuilder().column(keys).column(values).build();
        ColumnVector encoded = plain.getColumn(0).dictionaryEncode();
        Table withDictionary = new Table(encoded, plain.getColumn(1))) {
      for (Table table : List.of(plain, withDictionary)) {
        assertRows(
            table.groupBy(SORTED, 0).aggregate(WRAPPING_SUM, GroupByAggregation.min().onColumn(1),
                GroupByAggregation.count(NullPolicy.INCLUDE).onColumn(1)),
            rows);
      }
    }
  }

  private static List<Object> summary(Map.Entry<String, List<Long>> group) {
    Supplier<Stream<Long>> valid = () -> group.getValue().stream().filter(Objects::nonNull);
    return row(group.getKey(), valid.get().reduce(Long::sum).orElse(null),
        valid.get().reduce(Math::min).orElse(null), group.getValue().size());
  }

  @Test
  void kindsThatCudfSortsForGiveSortedGroupsUnlessTheKeysArePresorted() {
    GroupByAggregationOnColumn bits = GroupByAggregation.bitOr().onColumn(1);
    try (Table table = descendingKeys()) {
      assertRows(table.groupBy(0).aggregate(bits), row(3, 8L), row(7, 6L), row(null, 1L));
      assertRows(
          table.groupBy(GroupByOptions.builder().withKeysSorted(true).build(), 0).aggregate(bits),
          row(null, 1L), row(7, 6L), row(3, 8L));
    }
  }

  @Test
  void explainNamesStrategyGroupsAndReasonAndRefusesWhatAggregateDoes() {
    try (Table table = descendingKeys();
        Table text = new Table.TestBuilder().column(1).column("text").build()) {
      String line = table.groupBy(0).explain(SUM);
      assertTrue(line.matches("strategy \\S+ for about [1-9] groups, because .+"), line);
      assertRefused(CudfException.class, () -> text.groupBy(0).explain(SUM), "SUM", "STRING");
      assertRefused(MALFORMED, () -> table.groupBy(0).explain(SUM, null), "aggregations[1]");
    }
  }

  @Test
  void sixteenThreadsShareOneTableAndEachGetsItsOwnAnswers() throws Exception {
    int threads = 16;
    long[] values = new Random(0).longs(60_000).toArray();
    CyclicBarrier start = new CyclicBarrier(threads);
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try (ColumnVector shared = ColumnVector.fromLongs(values)) {
      List<Callable<Void>> calls = new ArrayList<>();
      for (int thread = 0; thread < threads; thread++) {
        int groups = (1 << thread) + 1;
        calls.add(() -> {
          start.await();
          sumRepeatedly(shared, values, groups);
          return null;
        });
      }
      for (Future<Void> call : pool.invokeAll(calls)) {
        call.get();
      }
    } finally {
      pool.shutdown();
    }
  }

  private static void sumRepeatedly(ColumnVector column, long[] values, int groups) {
    long[] sums = new long[groups];
    for (int i = 0; i < values.length; i++) {
      sums[i % groups] += values[i];
    }
    long[] keys = LongStream.range(0, values.length).map(i -> i % groups << 40).toArray();
    try (ColumnVector keyColumn = ColumnVector.fromLongs(keys);
        Table table = new Table(keyColumn, column)) {
      for (int round = 0; round < 10; round++) {
        try (Table result = table.groupBy(SORTED, 0).aggregate(WRAPPING_SUM);
            HostColumnVector gotKeys = result.getColumn(0).copyToHost();
            HostColumnVector gotSums = result.getColumn(1).copyToHost()) {
          assertArrayEquals(Arrays.copyOf(keys, groups), gotKeys.toLongArray());
          assertArrayEquals(sums, gotSums.toLongArray());
        }
      }
    }
  }

  @Test
  void refusalsNameTheCauseAndLeaveTheTableUsable() {
    try (Table table = new Table.TestBuilder().column(1).column("text").build()) {
      Table.GroupByOperation grouped = table.groupBy(0);
      assertRefused(CudfException.class, () -> grouped.aggregate(SUM), "SUM", "STRING");
      assertRefused(CudfException.class,
          () -> grouped.aggregate(GroupByAggregation.mergeM2().onColumn(0)), "MERGE_M2");
      assertRefused(MALFORMED,
          () -> grouped.aggregate(GroupByAggregation.sum().onColumn(2)), "column is 2");
      assertRefused(MALFORMED, () -> grouped.aggregate(SUM, null), "aggregations[1]");
      assertRefused(MALFORMED, () -> table.groupBy(-1), "key column is -1");
      assertRefused(MALFORMED, () -> table.groupBy().aggregate(SUM), "at least one key");
      GroupByOptions twoKeys = GroupByOptions.builder().withKeysDescending(true, true).build();
      assertRefused(MALFORMED, () -> table.groupBy(twoKeys, 0), "keysDescending has 2");
      assertRows(grouped.aggregate(GroupByAggregation.count().onColumn(1)), row(1, 1));
    }
  }
}
