package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.decimal;
import static dev.warpfold.Checks.row;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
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
            table.groupBy(SORTED, 0).aggregate(SUM, GroupByAggregation.min().onColumn(1),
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
