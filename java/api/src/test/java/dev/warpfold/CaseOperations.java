package dev.warpfold;

import static dev.warpfold.OverflowMode.WRAP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.fail;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** The operations of the case files, in terms of the public API. */
final class CaseOperations {
  static final Map<String, GroupByAggregation> AGGREGATIONS = Map.ofEntries(
      Map.entry("sum", GroupByAggregation.sum()),
      Map.entry("product", GroupByAggregation.product()),
      Map.entry("wrapping_sum", GroupByAggregation.sum(WRAP)),
      Map.entry("wrapping_product", GroupByAggregation.product(WRAP)),
      Map.entry("wrapping_sum_of_squares", GroupByAggregation.sumOfSquares(WRAP)),
      Map.entry("min", GroupByAggregation.min()),
      Map.entry("max", GroupByAggregation.max()),
      Map.entry("sum_of_squares", GroupByAggregation.sumOfSquares()),
      Map.entry("mean", GroupByAggregation.mean()),
      Map.entry("wide_sum", GroupByAggregation.wideSum()),
      Map.entry("count", GroupByAggregation.count()),
      Map.entry("count_all", GroupByAggregation.count(NullPolicy.INCLUDE)),
      Map.entry("wide_count", GroupByAggregation.wideCount(NullPolicy.EXCLUDE)),
      Map.entry("wide_count_all", GroupByAggregation.wideCount(NullPolicy.INCLUDE)),
      Map.entry("variance", GroupByAggregation.variance()),
      Map.entry("population_variance", GroupByAggregation.variance(0)),
      Map.entry("std", GroupByAggregation.standardDeviation()),
      Map.entry("skewness", GroupByAggregation.skewness()),
      Map.entry("kurtosis", GroupByAggregation.kurtosis()),
      Map.entry("m2", GroupByAggregation.M2()),
      Map.entry("merge_m2", GroupByAggregation.mergeM2()),
      Map.entry("median", GroupByAggregation.median()),
      Map.entry("nunique", GroupByAggregation.nunique()),
      Map.entry("nunique_all", GroupByAggregation.nunique(NullPolicy.INCLUDE)),
      Map.entry("arg_min", GroupByAggregation.argMin()),
      Map.entry("arg_max", GroupByAggregation.argMax()),
      Map.entry("any", GroupByAggregation.any()),
      Map.entry("all", GroupByAggregation.all()),
      Map.entry("bit_and", GroupByAggregation.bitAnd()),
      Map.entry("bit_or", GroupByAggregation.bitOr()),
      Map.entry("bit_xor", GroupByAggregation.bitXor()),
      Map.entry("sum_overflow", GroupByAggregation.sumOverflow()));

  private static final Map<String, IntFunction<OrderByArg>> ORDERS = Map.of(
      "asc", OrderByArg::asc,
      "desc", OrderByArg::desc,
      "asc_null_smallest", column -> OrderByArg.asc(column, true),
      "desc_null_smallest", column -> OrderByArg.desc(column, true));

  private CaseOperations() {}

  static Table run(Table table, String operation, List<String> words) {
    if (operation.equals("groupby")) {
      return groupBy(table, words.get(0), words.subList(1, words.size()));
    }
    if (operation.equals("window")) {
      return WindowCases.run(table, words);
    }
    if (ReductionCases.OPERATIONS.contains(operation)) {
      return ReductionCases.run(table, operation, words);
    }
    if (operation.equals("sort")) {
      return table.orderBy(order(words));
    }
    if (OperatorCases.OPERATIONS.contains(operation)) {
      return OperatorCases.run(table, operation, words);
    }
    if (CollectingCases.OPERATIONS.contains(operation)) {
      return CollectingCases.run(table, operation, words);
    }
    ColumnVector input = table.getColumn(Integer.parseInt(words.get(0)));
    try (ColumnVector result = map(input, operation, words)) {
      return new Table(result);
    }
  }

  static OrderByArg[] order(List<String> words) {
    return words.stream()
        .map(word -> lookUp(ORDERS, word).apply(columnOf(word)))
        .toArray(OrderByArg[]::new);
  }

  private static ColumnVector map(ColumnView input, String operation, List<String> words) {
    switch (operation) {
      case "round":
        return input.round(Integer.parseInt(words.get(1)), RoundMode.valueOf(words.get(2)));
      case "round_checked":
        return input.roundChecked(Integer.parseInt(words.get(1)), RoundMode.valueOf(words.get(2)));
      case "wrapping_round":
        return input.round(Integer.parseInt(words.get(1)), RoundMode.valueOf(words.get(2)), WRAP);
      case "wrapping_cast":
        return input.castTo(CaseColumn.parseType(words.get(1)), WRAP);
      case "cast":
        return input.castTo(CaseColumn.parseType(words.get(1)));
      case "popcount":
        return input.bitCount();
      case "clz":
        return input.countLeadingZeros();
      case "ctz":
        return input.countTrailingZeros();
      default:
        return fail("unknown operation " + operation);
    }
  }

  private static Table groupBy(Table table, String keys, List<String> words) {
    List<String> rest = new ArrayList<>(words);
    boolean keysSorted = rest.remove("keys_sorted");
    GroupByOptions options = GroupByOptions.builder()
        .withIgnoreNullKeys(rest.remove("ignore_null_keys"))
        .withReproducibleSums(rest.remove("reproducible_sums"))
        .withKeysSorted(keysSorted)
        .withSortedOutput(!keysSorted)
        .build();
    List<ColumnVector> columns = new ArrayList<>();
    for (int i = 0; i < table.getNumberOfColumns(); i++) {
      columns.add(table.getColumn(i).incRefCount());
    }
    List<GroupByAggregationOnColumn> requests = new ArrayList<>();
    for (String word : rest) {
      int column = columnOf(word);
      if (word.startsWith("merge_m2(")) {
        columns.add(ColumnVector.makeStruct(
            columns.subList(column, column + 3).toArray(new ColumnView[0])));
        column = columns.size() - 1;
      }
      requests.add(aggregation(word).onColumn(column));
    }
    int[] keyColumns = Arrays.stream(keys.split(",")).mapToInt(Integer::parseInt).toArray();
    try (Table withStructs = adopt(columns);
        Table result = withStructs.groupBy(options, keyColumns)
            .aggregate(requests.toArray(new GroupByAggregationOnColumn[0]))) {
      return withFields(result);
    }
  }

  private static GroupByAggregation aggregation(String word) {
    String[] parts = word.split("[_()]");
    if (parts[0].equals("quantile")) {
      return GroupByAggregation.quantile(
          QuantileMethod.valueOf(parts[1]), Double.parseDouble(parts[2]));
    }
    return lookUp(AGGREGATIONS, word);
  }

  /** Puts the fields of each struct in its place. They must have as many nulls as it has. */
  private static Table withFields(Table table) {
    List<ColumnVector> columns = new ArrayList<>();
    for (int i = 0; i < table.getNumberOfColumns(); i++) {
      ColumnVector column = table.getColumn(i);
      if (!column.getType().equals(DType.STRUCT)) {
        columns.add(column.incRefCount());
        continue;
      }
      for (ColumnView field : column.getChildColumnViews()) {
        try (field) {
          assertEquals(column.getNullCount(), field.getNullCount(), "a field's nulls");
          columns.add(field.copyToColumnVector());
        }
      }
    }
    return adopt(columns);
  }

  static Table adopt(List<ColumnVector> columns) {
    try {
      return new Table(columns.toArray(new ColumnVector[0]));
    } finally {
      columns.forEach(ColumnVector::close);
    }
  }

  /** Looks up the name in {@code name(column)}. */
  static <T> T lookUp(Map<String, T> known, String word) {
    T found = known.get(word.split("[()]")[0]);
    assertNotNull(found, "unknown word " + word);
    return found;
  }

  static int columnOf(String word) {
    return Integer.parseInt(word.split("[()]")[1]);
  }
}
