package dev.warpfold.duckdb;

import dev.warpfold.GroupByAggregation;
import dev.warpfold.GroupByAggregationOnColumn;
import dev.warpfold.GroupByOptions;
import dev.warpfold.NullPolicy;
import dev.warpfold.StreamingGroupBy;
import dev.warpfold.duckdb.DataFile.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** What the user asked for, as the columns to read and a group-by over them. */
final class Summary {
  static final String KINDS = "sum, mean, min, max, count, nunique, median, variance, stddev";

  private final List<Column> available;
  private final int places;
  private final List<String> inputs = new ArrayList<>();
  private final int[] keys;
  private final GroupByAggregationOnColumn[] aggregations;

  /** Each request is {@code kind:column}, or {@code count} for the rows. */
  Summary(List<Column> available, List<String> keys, List<String> requests, int places) {
    this.available = available;
    this.places = places;
    this.keys = keys.stream().mapToInt(name -> input(column(name).sql())).toArray();
    aggregations = requests.stream().map(this::parse).toArray(GroupByAggregationOnColumn[]::new);
  }

  /** The SQL for each column of the batches. */
  List<String> inputs() {
    return inputs;
  }

  StreamingGroupBy start() {
    GroupByOptions options =
        GroupByOptions.builder().withSortedOutput(true).withReproducibleSums(true).build();
    return new StreamingGroupBy(options, keys, aggregations);
  }

  private GroupByAggregationOnColumn parse(String request) {
    if (request.equals("count")) {
      return GroupByAggregation.wideCount(NullPolicy.INCLUDE).onColumn(keys[0]);
    }
    String[] parts = request.split(":", 2);
    if (parts.length < 2) {
      throw new IllegalArgumentException(
          "The aggregation \"" + request + "\" needs a column, as in sum:price.");
    }
    Column column = column(parts[1]);
    GroupByAggregation aggregation = switch (parts[0]) {
      case "sum" -> column.isInteger() ? GroupByAggregation.wideSum() : GroupByAggregation.sum();
      case "mean" -> GroupByAggregation.mean();
      case "min" -> GroupByAggregation.min();
      case "max" -> GroupByAggregation.max();
      case "count" -> GroupByAggregation.wideCount(NullPolicy.EXCLUDE);
      case "nunique" -> GroupByAggregation.nunique();
      case "median" -> GroupByAggregation.median();
      case "variance" -> GroupByAggregation.variance();
      case "stddev" -> GroupByAggregation.standardDeviation();
      default -> throw new IllegalArgumentException(
          "There is no aggregation \"" + parts[0] + "\". Use one of: " + KINDS);
    };
    // The mean of a decimal is cut at the column's scale, so it needs a digit to be rounded by.
    boolean needsDigits = parts[0].equals("mean") && column.isDecimal() && column.scale() <= places;
    return aggregation.onColumn(
        input(column.sql() + (needsDigits ? "::DECIMAL(38, " + (places + 1) + ")" : "")));
  }

  private int input(String sql) {
    if (!inputs.contains(sql)) {
      inputs.add(sql);
    }
    return inputs.indexOf(sql);
  }

  private Column column(String name) {
    return available.stream().filter(column -> column.name().equals(name)).findFirst().orElseThrow(
        () -> new IllegalArgumentException("There is no column \"" + name + "\". The file has: "
            + available.stream().map(Column::name).collect(Collectors.joining(", "))));
  }
}
