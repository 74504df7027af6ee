package dev.warpfold;

import static org.junit.jupiter.api.Assertions.fail;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The {@code window} operation of the case files. */
final class WindowCases {
  private WindowCases() {}

  static Table run(Table table, List<String> words) {
    WindowOptions.Builder builder = WindowOptions.builder();
    setBounds(builder, table, words.get(1), words.get(2));
    List<String> orders = new ArrayList<>();
    List<RollingAggregationOnColumn> requests = new ArrayList<>();
    for (String word : words.subList(3, words.size())) {
      String[] parts = word.split("[()]");
      int[] arguments = numbers(parts[1]);
      switch (parts[0]) {
        case "asc", "desc" -> orders.add(word);
        case "min_periods" -> builder.minPeriods(arguments[0]);
        default -> requests.add(aggregation(table, parts[0], arguments).onColumn(arguments[0]));
      }
    }
    setOrder(builder, orders);
    int[] keys = words.get(0).equals("-") ? new int[0] : numbers(words.get(0));
    try (WindowOptions options = builder.build()) {
      AggregationOverWindow[] windows = requests.stream()
          .map(request -> request.overWindow(options))
          .toArray(AggregationOverWindow[]::new);
      return orders.isEmpty()
          ? table.groupBy(keys).aggregateWindows(windows)
          : table.groupBy(keys).aggregateWindowsOverRanges(windows);
    }
  }

  private static void setBounds(
      WindowOptions.Builder builder, Table table, String preceding, String following) {
    if (preceding.startsWith("column:")) {
      builder.window(column(table, preceding), column(table, following));
      return;
    }
    switch (preceding) {
      case "unbounded" -> builder.unboundedPreceding();
      case "current" -> builder.currentRowPreceding();
      default -> builder.preceding(scalar(preceding));
    }
    switch (following) {
      case "unbounded" -> builder.unboundedFollowing();
      case "current" -> builder.currentRowFollowing();
      default -> builder.following(scalar(following));
    }
  }

  private static void setOrder(WindowOptions.Builder builder, List<String> orders) {
    int[] columns = new int[orders.size()];
    boolean[] ascending = new boolean[columns.length];
    for (int i = 0; i < columns.length; i++) {
      columns[i] = Integer.parseInt(orders.get(i).split("[()]")[1]);
      ascending[i] = orders.get(i).startsWith("asc");
    }
    if (columns.length > 1) {
      builder.orderByColumns(columns, ascending, new boolean[columns.length]);
    } else if (columns.length == 1 && ascending[0]) {
      builder.orderByColumnIndex(columns[0]).orderByAscending();
    } else if (columns.length == 1) {
      builder.orderByColumnIndex(columns[0]).orderByDescending();
    }
  }

  private static RollingAggregation aggregation(Table table, String name, int[] arguments) {
    ColumnVector defaults = arguments.length > 2 ? table.getColumn(arguments[2]) : null;
    return switch (name) {
      case "sum" -> RollingAggregation.sum();
      case "wrapping_sum" -> RollingAggregation.sum(OverflowMode.WRAP);
      case "min" -> RollingAggregation.min();
      case "max" -> RollingAggregation.max();
      case "arg_min" -> RollingAggregation.argMin();
      case "arg_max" -> RollingAggregation.argMax();
      case "count" -> RollingAggregation.count();
      case "count_all" -> RollingAggregation.count(NullPolicy.INCLUDE);
      case "mean" -> RollingAggregation.mean();
      case "variance" -> RollingAggregation.variance(arguments.length > 1 ? arguments[1] : 1);
      case "std" -> RollingAggregation.standardDeviation();
      case "skewness" -> RollingAggregation.skewness();
      case "kurtosis" -> RollingAggregation.kurtosis();
      case "median" -> RollingAggregation.median();
      case "row_number" -> RollingAggregation.rowNumber();
      case "nth" -> RollingAggregation.nth(arguments[1]);
      case "nth_valid" -> RollingAggregation.nth(arguments[1], NullPolicy.EXCLUDE);
      case "lead" -> RollingAggregation.lead(arguments[1], defaults);
      case "lag" -> RollingAggregation.lag(arguments[1], defaults);
      default -> fail("unknown aggregation " + name);
    };
  }

  private static Scalar scalar(String word) {
    String typed = word.contains(":") ? word : "INT32:" + word;
    try (ColumnVector row = new CaseColumn(List.of(typed.split(":"))).upload()) {
      return row.getScalarElement(0);
    }
  }

  private static ColumnVector column(Table table, String word) {
    return table.getColumn(Integer.parseInt(word.split(":")[1]));
  }

  private static int[] numbers(String list) {
    return Arrays.stream(list.split(",")).mapToInt(Integer::parseInt).toArray();
  }
}
