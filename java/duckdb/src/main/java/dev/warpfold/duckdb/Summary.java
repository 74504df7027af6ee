package dev.warpfold.duckdb;

import dev.warpfold.GroupByAggregation;
import dev.warpfold.GroupByAggregationOnColumn;
import dev.warpfold.GroupByOptions;
import dev.warpfold.NullPolicy;
import dev.warpfold.StreamingGroupBy;
import dev.warpfold.duckdb.DataFile.Use;
import dev.warpfold.duckdb.DataFile.Values;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** What the user asked for, as the columns to read and a group-by over them. */
final class Summary {
  static final String KINDS = "sum, mean, min, max, count, nunique, median, variance, stddev";

  /** A key is shown as it is, or two groups could look alike. */
  enum Form { KEY, ROUNDED, DIVIDED_BY_NEXT }

  /** A column of the group-by's result that is printed. */
  record Output(int column, Form form) {}

  private final DataFile file;
  private final List<String> inputs = new ArrayList<>();
  private final List<Integer> keys = new ArrayList<>();
  private final List<GroupByAggregationOnColumn> aggregations = new ArrayList<>();
  private final List<Output> outputs = new ArrayList<>();

  /** Each request is {@code kind:column}, or {@code count} for the rows. */
  Summary(DataFile file, List<String> keyNames, List<String> requests) throws SQLException {
    this.file = file;
    for (String name : keyNames) {
      file.key(name).forEach(sql -> keys.add(input(sql)));
      outputs.add(new Output(keys.size() - 1, Form.KEY));
    }
    for (String request : requests) {
      int column = keys.size() + aggregations.size();
      outputs.add(new Output(column, add(request)));
    }
  }

  /** The SQL for each column of the batches. */
  List<String> inputs() {
    return inputs;
  }

  List<Output> outputs() {
    return outputs;
  }

  StreamingGroupBy start() {
    GroupByOptions options =
        GroupByOptions.builder().withSortedOutput(true).withReproducibleSums(true).build();
    return new StreamingGroupBy(options, keys.stream().mapToInt(key -> key).toArray(),
        aggregations.toArray(GroupByAggregationOnColumn[]::new));
  }

  private Form add(String request) throws SQLException {
    if (request.equals("count")) {
      aggregations.add(GroupByAggregation.wideCount(NullPolicy.INCLUDE).onColumn(keys.get(0)));
      return Form.ROUNDED;
    }
    String[] parts = request.split(":", 2);
    if (parts.length < 2) {
      throw new IllegalArgumentException(
          "The aggregation \"" + request + "\" needs a column, as in sum:price.");
    }
    String kind = parts[0];
    GroupByAggregation aggregation = aggregation(kind);
    Values values = file.values(parts[1], switch (kind) {
      case "count", "nunique" -> Use.COUNTING;
      case "min", "max" -> Use.COMPARING;
      default -> Use.ARITHMETIC;
    });
    int input = input(values.sql());
    if (kind.equals("mean") && values.isDecimal()) {
      // A decimal's mean is rounded to the column's scale, and must not be rounded twice.
      aggregations.add(aggregation("sum").onColumn(input));
      aggregations.add(aggregation("count").onColumn(input));
      return Form.DIVIDED_BY_NEXT;
    }
    boolean isWide = kind.equals("sum") && values.isInteger();
    aggregations.add((isWide ? GroupByAggregation.wideSum() : aggregation).onColumn(input));
    return Form.ROUNDED;
  }

  private static GroupByAggregation aggregation(String kind) {
    return switch (kind) {
      case "sum" -> GroupByAggregation.sum();
      case "mean" -> GroupByAggregation.mean();
      case "min" -> GroupByAggregation.min();
      case "max" -> GroupByAggregation.max();
      case "count" -> GroupByAggregation.wideCount(NullPolicy.EXCLUDE);
      case "nunique" -> GroupByAggregation.nunique();
      case "median" -> GroupByAggregation.median();
      case "variance" -> GroupByAggregation.variance();
      case "stddev" -> GroupByAggregation.standardDeviation();
      default -> throw new IllegalArgumentException(
          "There is no aggregation \"" + kind + "\". Use one of: " + KINDS);
    };
  }

  private int input(String sql) {
    if (!inputs.contains(sql)) {
      inputs.add(sql);
    }
    return inputs.indexOf(sql);
  }
}
