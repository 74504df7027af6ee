package dev.warpfold.duckdb;

import dev.warpfold.ColumnVector;
import dev.warpfold.ColumnView;
import dev.warpfold.GroupByAggregation;
import dev.warpfold.GroupByAggregationOnColumn;
import dev.warpfold.GroupByOptions;
import dev.warpfold.GroupByScanAggregation;
import dev.warpfold.GroupByScanAggregationOnColumn;
import dev.warpfold.NaNEquality;
import dev.warpfold.NullEquality;
import dev.warpfold.NullPolicy;
import dev.warpfold.Table;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Seeded random group-bys against DuckDB, wherever the two define the same result. */
class GroupByTest {
  private static final List<String> NAMES =
      List.of("k", "word", "edge", "flag", "n", "big", "x", "money", "wide", "day");
  private static final List<String> INTEGERS = List.of("n", "big");
  /** Those whose doubles are exact and finite. */
  private static final List<String> NUMBERS = List.of("n", "x", "money");
  private static final double[] EDGES = {
    Double.NaN, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, 0, -1.5, 1e300,
  };

  @ParameterizedTest
  @CsvSource({
    "1, 1, 1, 0, k, false",
    "2, 40, 12, 60, k, false",
    "3, 2500, 3, 5, k, true",
    "4, 1500, 2000, 10, k, false",
    "5, 600, 50, 20, word, false",
    "6, 600, 1, 10, edge, false",
    "7, 900, 9, 15, flag word k, true",
    "8, 900, 9, 30, day edge, false",
    "9, 300, 9, 0, wide, false",
  })
  void agrees(long seed, int rows, int keyRange, int nullPercent, String keys, boolean dropNulls)
      throws SQLException {
    try (Table table = new Draws(new Random(seed), rows, nullPercent).table(keyRange);
        DuckDb duckDb = new DuckDb()) {
      duckDb.load("t", table, NAMES.toArray(String[]::new));
      Query query = new Query(duckDb, table, List.of(keys.split(" ")), dropNulls);
      query.compare(ofFixedSize());
      query.compare(ofWholeGroups());
      query.compareScans();
      for (String column : List.of("word", "edge", "money")) {
        query.compareHistograms(column);
      }
    }
  }

  /** Each aggregation under the SQL that means the same. */
  private static final class Calls extends LinkedHashMap<String, GroupByAggregationOnColumn> {
    private static final long serialVersionUID = 1;

    /** In the SQL, # stands for the column. */
    void add(List<String> columns, GroupByAggregation aggregation, String sql) {
      columns.forEach(
          name -> put(sql.replace("#", name), aggregation.onColumn(NAMES.indexOf(name))));
    }
  }

  private static Calls ofFixedSize() {
    Calls calls = new Calls();
    calls.add(List.of("k"), GroupByAggregation.count(NullPolicy.INCLUDE), "count(*)");
    calls.add(NAMES, GroupByAggregation.count(), "count(#)");
    calls.add(NAMES, GroupByAggregation.min(), "min(#)");
    calls.add(NAMES, GroupByAggregation.max(), "max(#)");
    calls.add(NAMES, GroupByAggregation.argMin(), ofValid("first(id ORDER BY #, id)"));
    calls.add(NAMES, GroupByAggregation.argMax(), ofValid("first(id ORDER BY # DESC, id)"));
    calls.add(List.of("n", "x", "money", "wide"), GroupByAggregation.sum(), "sum(#)");
    calls.add(List.of("big"), GroupByAggregation.wideSum(), "sum(#)");
    calls.add(List.of("x"), GroupByAggregation.product(), "product(#)");
    calls.add(List.of("n", "x"), GroupByAggregation.sumOfSquares(), "sum(# * #)");
    calls.add(List.of("n", "big", "x"), GroupByAggregation.mean(), "avg(#)");
    calls.add(NUMBERS, GroupByAggregation.variance(), "var_samp(#)");
    calls.add(NUMBERS, GroupByAggregation.variance(0), "var_pop(#)");
    calls.add(NUMBERS, GroupByAggregation.standardDeviation(), "stddev_samp(#)");
    calls.add(NUMBERS, GroupByAggregation.M2(), "coalesce(var_pop(#) * count(#), 0)");
    calls.add(List.of("flag", "n"), GroupByAggregation.any(), "bool_or(#::BOOLEAN)");
    calls.add(List.of("flag", "n"), GroupByAggregation.all(), "bool_and(#::BOOLEAN)");
    calls.add(INTEGERS, GroupByAggregation.bitAnd(), "bit_and(#)");
    calls.add(INTEGERS, GroupByAggregation.bitOr(), "bit_or(#)");
    calls.add(INTEGERS, GroupByAggregation.bitXor(), "bit_xor(#)");
    return calls;
  }

  private static Calls ofWholeGroups() {
    Calls calls = new Calls();
    calls.add(NUMBERS, GroupByAggregation.median(), "median(#::DOUBLE)");
    calls.add(NUMBERS, GroupByAggregation.quantile(0.3), "quantile_cont(#::DOUBLE, 0.3)");
    calls.add(NUMBERS, GroupByAggregation.quantile(0.99, 0, 0.5),
        "quantile_cont(#::DOUBLE, [0.99, 0, 0.5])");
    calls.add(NAMES, GroupByAggregation.nunique(), "count(DISTINCT #)");
    calls.add(NAMES, GroupByAggregation.nunique(NullPolicy.INCLUDE), "count(DISTINCT [#])");
    calls.add(NAMES, GroupByAggregation.nth(0), "first(# ORDER BY id)");
    calls.add(NAMES, GroupByAggregation.nth(-2, NullPolicy.EXCLUDE),
        "(" + ofValid("list(# ORDER BY id)") + ")[-2]");
    calls.add(NAMES, GroupByAggregation.collectList(NullPolicy.INCLUDE), "list(# ORDER BY id)");
    calls.add(NAMES, GroupByAggregation.collectList(),
        "coalesce(" + ofValid("list(# ORDER BY id)") + ", [])");
    return calls;
  }

  private static String ofValid(String call) {
    return call + " FILTER (# IS NOT NULL)";
  }

  private record Query(DuckDb duckDb, Table table, List<String> keys, boolean dropNulls) {
    void compare(Calls calls) throws SQLException {
      try (Table result =
          groupBy().aggregate(calls.values().toArray(GroupByAggregationOnColumn[]::new))) {
        duckDb.assertGives(
            "SELECT " + keyList() + ", " + String.join(", ", calls.keySet()) + from()
                + " GROUP BY " + keyList() + " ORDER BY " + keyList(),
            result);
      }
    }

    /** SQL carries a running value through a null row, which gives null here. */
    void compareScans() throws SQLException {
      Map<String, GroupByScanAggregationOnColumn> scans = new LinkedHashMap<>();
      for (String name : NUMBERS) {
        int column = NAMES.indexOf(name);
        String running = "if(" + name + " IS NULL, NULL, %s(" + name + ") OVER w)";
        scans.put(running.formatted("sum"), GroupByScanAggregation.sum().onColumn(column));
        scans.put(running.formatted("min"), GroupByScanAggregation.min().onColumn(column));
        scans.put(running.formatted("max"), GroupByScanAggregation.max().onColumn(column));
        scans.put("count(" + name + ") OVER w", GroupByScanAggregation.count().onColumn(column));
      }
      try (Table result =
          groupBy().scan(scans.values().toArray(GroupByScanAggregationOnColumn[]::new))) {
        duckDb.assertGives(
            "SELECT " + keyList() + ", " + String.join(", ", scans.keySet()) + from()
                + " WINDOW w AS (PARTITION BY " + keyList() + " ORDER BY id)"
                + " ORDER BY " + keyList() + ", id",
            result);
      }
    }

    /** The elements of all the sets and histograms, end to end, are a finer group-by. */
    void compareHistograms(String name) throws SQLException {
      int column = NAMES.indexOf(name);
      GroupByAggregation set = GroupByAggregation.collectSet(
          NullPolicy.INCLUDE, NullEquality.EQUAL, NaNEquality.ALL_EQUAL);
      try (Table result = groupBy()
              .aggregate(set.onColumn(column), GroupByAggregation.histogram().onColumn(column));
          ColumnView entries = result.getColumn(keys.size() + 1).getChildColumnView(0);
          ColumnVector members = child(result.getColumn(keys.size()), 0);
          ColumnVector values = child(entries, 0);
          ColumnVector counts = child(entries, 1);
          Table elements = new Table(members, values, counts)) {
        duckDb.assertGives(
            "SELECT " + name + ", " + name + ", count(*)" + from()
                + " GROUP BY " + keyList() + ", " + name + " ORDER BY " + keyList() + ", min(id)",
            elements);
      }
    }

    private static ColumnVector child(ColumnView parent, int index) {
      try (ColumnView view = parent.getChildColumnView(index)) {
        return view.copyToColumnVector();
      }
    }

    private Table.GroupByOperation groupBy() {
      GroupByOptions options =
          GroupByOptions.builder().withIgnoreNullKeys(dropNulls).withSortedOutput(true).build();
      return table.groupBy(options, keys.stream().mapToInt(NAMES::indexOf).toArray());
    }

    private String keyList() {
      return String.join(", ", keys);
    }

    private String from() {
      List<String> conditions = new ArrayList<>(List.of("true"));
      if (dropNulls) {
        keys.forEach(key -> conditions.add(key + " IS NOT NULL"));
      }
      return " FROM t WHERE " + String.join(" AND ", conditions);
    }
  }

  private record Draws(Random random, int rows, int nullPercent) {
    /** Has the columns of {@code NAMES}. */
    Table table(int keyRange) {
      return new Table.TestBuilder()
          .column(draw(Integer[]::new, () -> random.nextInt(keyRange) * 7919 - 50))
          .column(draw(String[]::new, () -> "\u00e9'".repeat(random.nextInt(9)) + letter(keyRange)))
          .column(draw(Double[]::new, () -> EDGES[random.nextInt(EDGES.length)]))
          .column(draw(Boolean[]::new, () -> random.nextInt(8) > 0))
          .column(draw(Short[]::new, () -> (short) (random.nextInt(200) - 60)))
          .column(draw(Long[]::new, random::nextLong))
          .column(draw(Double[]::new, () -> Math.exp(random.nextGaussian() / 4)))
          .decimal64Column(-2, draw(Long[]::new, () -> random.nextInt(500) * 37L - 4000))
          .decimal128Column(-3, RoundingMode.UNNECESSARY,
              draw(BigInteger[]::new, () -> BigInteger.valueOf(random.nextInt(41) - 20).pow(23)))
          .timestampDayColumn(draw(Integer[]::new, () -> random.nextInt(30) - 10))
          .build();
    }

    private char letter(int range) {
      return (char) ('a' + random.nextInt(Math.min(range, 26)));
    }

    private <T> T[] draw(IntFunction<T[]> array, Supplier<T> value) {
      return IntStream.range(0, rows)
          .mapToObj(row -> random.nextInt(100) < nullPercent ? null : value.get())
          .toArray(array);
    }
  }
}
