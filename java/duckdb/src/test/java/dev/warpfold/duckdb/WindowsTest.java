package dev.warpfold.duckdb;

import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.warpfold.AggregationOverWindow;
import dev.warpfold.ColumnVector;
import dev.warpfold.DType;
import dev.warpfold.NaNEquality;
import dev.warpfold.NullEquality;
import dev.warpfold.NullPolicy;
import dev.warpfold.OrderByArg;
import dev.warpfold.QuantileMethod;
import dev.warpfold.RollingAggregation;
import dev.warpfold.RollingAggregationOnColumn;
import dev.warpfold.Scalar;
import dev.warpfold.Table;
import dev.warpfold.WindowOptions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Windows against DuckDB's window functions. */
class WindowsTest {
  private static final int ROWS = 400;
  private static final List<String> NAMES =
      List.of("k", "n", "x", "s", "money", "day", "ratio", "back", "ahead");

  private static DuckDb duckDb;
  private static Table unordered;

  @BeforeAll
  static void open() throws SQLException {
    Random random = new Random(5);
    unordered = new Table.TestBuilder()
        .column(draw(random, Integer[]::new, () -> random.nextInt(6)))
        .column(draw(random, Long[]::new, () -> random.nextInt(80) - 40L))
        .column(draw(random, Double[]::new, random::nextGaussian))
        .column(draw(random, String[]::new, () -> "s" + random.nextInt(30)))
        .decimal64Column(-2, draw(random, Long[]::new, () -> (long) random.nextInt(2000)))
        .timestampDayColumn(draw(random, Integer[]::new, () -> random.nextInt(100)))
        .column(draw(random, Double[]::new, () -> random.nextInt(60) / 4.0))
        .column(random.ints(ROWS, 1, 30).boxed().toArray(Integer[]::new))
        .column(random.ints(ROWS, 0, 9).boxed().toArray(Integer[]::new))
        .build();
    duckDb = new DuckDb();
  }

  @AfterAll
  static void close() throws SQLException {
    unordered.close();
    duckDb.close();
  }

  @TestFactory
  Stream<DynamicTest> rowFrames() {
    Map<String, WindowOptions.Builder> frames = Map.of(
        "4 PRECEDING AND CURRENT ROW", rows(5, 0),
        "1 PRECEDING AND 2 FOLLOWING", rows(2, 2),
        "6 PRECEDING AND 2 PRECEDING", rows(7, -2),
        "3 FOLLOWING AND 40 FOLLOWING", rows(-2, 40),
        "UNBOUNDED PRECEDING AND CURRENT ROW", builder().unboundedPreceding().currentRowFollowing(),
        "CURRENT ROW AND UNBOUNDED FOLLOWING",
        builder().currentRowPreceding().unboundedFollowing());
    return frames.entrySet().stream().map(frame -> dynamicTest(frame.getKey(), () -> {
      try (Table table = load(OrderByArg.asc(0))) {
        compare("PARTITION BY k ORDER BY id ROWS BETWEEN " + frame.getKey(),
            frame.getValue(), table.groupBy(0), false);
        compare("ORDER BY id ROWS BETWEEN " + frame.getKey(),
            frame.getValue(), table.groupBy(), false);
      }
    }));
  }

  @Test
  void boundsFromColumns() throws SQLException {
    try (Table table = load(OrderByArg.asc(0))) {
      compare("PARTITION BY k ORDER BY id ROWS BETWEEN back - 1 PRECEDING AND ahead FOLLOWING",
          builder().window(column(table, "back"), column(table, "ahead")), table.groupBy(0), false);
    }
  }

  @TestFactory
  List<DynamicTest> rangeFrames() {
    List<DynamicTest> tests = new ArrayList<>();
    for (int variant = 0; variant < 4; variant++) {
      boolean descending = variant % 2 == 1;
      boolean nullsFirst = variant / 2 == 1;
      for (RangeFrame frame : ranges()) {
        tests.add(dynamicTest(frame.clause(descending, nullsFirst),
            () -> compareRange(frame, descending, nullsFirst)));
      }
    }
    return tests;
  }

  @Test
  void severalOrderColumns() throws SQLException {
    try (Table table = load(OrderByArg.asc(0), OrderByArg.desc(3), OrderByArg.asc(8))) {
      WindowOptions.Builder frame = builder().unboundedPreceding().currentRowFollowing()
          .orderByColumns(
              new int[] {3, 8}, new boolean[] {false, true}, new boolean[] {true, false});
      compare("PARTITION BY k ORDER BY s DESC NULLS FIRST, ahead", frame, table.groupBy(0), true);
    }
  }

  @Test
  void numbersAndShifts() throws SQLException {
    try (Table table = load(OrderByArg.asc(0));
        WindowOptions all = builder().unboundedPreceding().unboundedFollowing().build();
        Table result = table.groupBy(0).aggregateWindows(
            on(RollingAggregation.rowNumber(), "n").overWindow(all),
            on(RollingAggregation.lead(2), "s").overWindow(all),
            on(RollingAggregation.lag(3, column(table, "ratio")), "x").overWindow(all))) {
      duckDb.assertGives("SELECT row_number() OVER w, lead(s, 2) OVER w, lag(x, 3, ratio) OVER w"
          + " FROM t WINDOW w AS (PARTITION BY k ORDER BY id) ORDER BY id", result);
    }
  }

  @Test
  void sets() throws SQLException {
    RollingAggregation set = RollingAggregation.collectSet(
        NullPolicy.EXCLUDE, NullEquality.EQUAL, NaNEquality.ALL_EQUAL);
    try (Table table = load(OrderByArg.asc(0));
        WindowOptions frame = rows(20, 3).build();
        ColumnVector sets = column(table, "s").rollingWindow(set, frame);
        ColumnVector sorted = sets.listSortRows(false, false);
        Table result = new Table(sorted)) {
      duckDb.assertGives("SELECT list_sort(list_distinct(list(s) OVER"
          + " (ORDER BY id ROWS BETWEEN 19 PRECEDING AND 3 FOLLOWING))) FROM t ORDER BY id",
          result);
    }
  }

  private record RangeFrame(String order, String bounds, WindowOptions.Builder options) {
    String clause(boolean descending, boolean nullsFirst) {
      return "PARTITION BY k ORDER BY " + order + (descending ? " DESC" : " ASC")
          + (nullsFirst ? " NULLS FIRST" : " NULLS LAST") + " RANGE BETWEEN " + bounds;
    }
  }

  private static List<RangeFrame> ranges() {
    Scalar week = Scalar.durationFromLong(DType.DURATION_DAYS, 7L);
    return List.of(
        new RangeFrame("n", "5 PRECEDING AND 2 FOLLOWING",
            builder().window(Scalar.fromLong(5), Scalar.fromLong(2))),
        new RangeFrame("n", "9 PRECEDING AND 3 PRECEDING",
            builder().window(Scalar.fromLong(9), Scalar.fromLong(-3))),
        new RangeFrame("money", "2 PRECEDING AND 0.5 FOLLOWING",
            builder().window(Scalar.fromDecimal(0, 2L), Scalar.fromDecimal(-1, 5L))),
        new RangeFrame("day", "7 PRECEDING AND CURRENT ROW",
            builder().preceding(week).currentRowFollowing()),
        new RangeFrame("ratio", "UNBOUNDED PRECEDING AND 1.25 FOLLOWING",
            builder().unboundedPreceding().following(Scalar.fromDouble(1.25))),
        new RangeFrame("s", "CURRENT ROW AND UNBOUNDED FOLLOWING",
            builder().currentRowPreceding().unboundedFollowing()));
  }

  private static void compareRange(RangeFrame frame, boolean descending, boolean nullsFirst)
      throws SQLException {
    int order = NAMES.indexOf(frame.order());
    WindowOptions.Builder options = frame.options().orderByColumnIndex(order);
    try (Table table = load(OrderByArg.asc(0),
        descending ? OrderByArg.desc(order, !nullsFirst) : OrderByArg.asc(order, nullsFirst))) {
      compare(frame.clause(descending, nullsFirst),
          descending ? options.orderByDescending() : options, table.groupBy(0), true);
    }
  }

  /** The order of equal rows is DuckDB's to choose in a range frame, so none may depend on it. */
  private static Map<String, RollingAggregationOnColumn> functions(boolean isRange) {
    Map<String, RollingAggregationOnColumn> functions = new LinkedHashMap<>();
    functions.put("sum(n) OVER w", on(RollingAggregation.sum(), "n"));
    functions.put("sum(x) OVER w", on(RollingAggregation.sum(), "x"));
    functions.put("sum(money) OVER w", on(RollingAggregation.sum(), "money"));
    functions.put("min(s) OVER w", on(RollingAggregation.min(), "s"));
    functions.put("max(x) OVER w", on(RollingAggregation.max(), "x"));
    functions.put("avg(n) OVER w", on(RollingAggregation.mean(), "n"));
    functions.put("var_pop(money) OVER w", on(RollingAggregation.variance(0), "money"));
    functions.put("if(count(x) OVER w = 1, 'NaN'::DOUBLE, stddev_samp(x) OVER w)",
        on(RollingAggregation.standardDeviation(), "x"));
    functions.put("arg_min(id, x) OVER w", on(RollingAggregation.argMin(), "x"));
    functions.put("arg_max(id, x) OVER w", on(RollingAggregation.argMax(), "x"));
    functions.put("median(n) OVER w", on(RollingAggregation.median(), "n"));
    functions.put("quantile_cont(x, [0.1, 0.9]) OVER w",
        on(RollingAggregation.quantile(QuantileMethod.LINEAR, 0.1, 0.9), "x"));
    functions.put("if(count(*) OVER w > 0, count(s) OVER w, NULL)",
        on(RollingAggregation.count(), "s"));
    if (!isRange) {
      functions.put("nth_value(s, 3) OVER w", on(RollingAggregation.nth(2), "s"));
      functions.put("last_value(n IGNORE NULLS) OVER w",
          on(RollingAggregation.nth(-1, NullPolicy.EXCLUDE), "n"));
      functions.put("list(n) OVER w", on(RollingAggregation.collectList(NullPolicy.INCLUDE), "n"));
    }
    return functions;
  }

  private static void compare(String window, WindowOptions.Builder frame,
      Table.GroupByOperation groups, boolean isRange) throws SQLException {
    Map<String, RollingAggregationOnColumn> functions = functions(isRange);
    try (WindowOptions options = frame.build()) {
      AggregationOverWindow[] requests = functions.values().stream()
          .map(function -> function.overWindow(options))
          .toArray(AggregationOverWindow[]::new);
      try (Table result = isRange
          ? groups.aggregateWindowsOverRanges(requests)
          : groups.aggregateWindows(requests)) {
        duckDb.assertGives("SELECT " + String.join(", ", functions.keySet())
            + " FROM t WINDOW w AS (" + window + ") ORDER BY id", result);
      }
    }
  }

  /** Sorts the rows, and gives them to DuckDB too. */
  private static Table load(OrderByArg... order) throws SQLException {
    Table table = unordered.orderBy(order);
    duckDb.load("t", table, NAMES.toArray(new String[0]));
    return table;
  }

  /** One value in eight is null. */
  private static <T> T[] draw(Random random, IntFunction<T[]> array, Supplier<T> value) {
    T[] values = array.apply(ROWS);
    Arrays.setAll(values, row -> random.nextInt(8) == 0 ? null : value.get());
    return values;
  }

  private static WindowOptions.Builder builder() {
    return WindowOptions.builder();
  }

  private static WindowOptions.Builder rows(int preceding, int following) {
    return builder().window(Scalar.fromInt(preceding), Scalar.fromInt(following));
  }

  private static RollingAggregationOnColumn on(RollingAggregation aggregation, String name) {
    return aggregation.onColumn(NAMES.indexOf(name));
  }

  private static ColumnVector column(Table table, String name) {
    return table.getColumn(NAMES.indexOf(name));
  }
}
