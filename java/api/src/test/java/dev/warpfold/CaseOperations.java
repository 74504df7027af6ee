package dev.warpfold;

import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.fail;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** The operations of the case files, in terms of the public API. */
final class CaseOperations {
  private static final Map<String, GroupByAggregation> AGGREGATIONS = Map.ofEntries(
      Map.entry("sum", GroupByAggregation.sum()),
      Map.entry("product", GroupByAggregation.product()),
      Map.entry("min", GroupByAggregation.min()),
      Map.entry("max", GroupByAggregation.max()),
      Map.entry("sum_of_squares", GroupByAggregation.sumOfSquares()),
      Map.entry("mean", GroupByAggregation.mean()),
      Map.entry("wide_sum", GroupByAggregation.wideSum()),
      Map.entry("count", GroupByAggregation.count()),
      Map.entry("count_all", GroupByAggregation.count(NullPolicy.INCLUDE)),
      Map.entry("wide_count", GroupByAggregation.wideCount(NullPolicy.EXCLUDE)),
      Map.entry("wide_count_all", GroupByAggregation.wideCount(NullPolicy.INCLUDE)));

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
    if (operation.equals("sort")) {
      return table.orderBy(words.stream()
          .map(word -> lookUp(ORDERS, word).apply(columnOf(word)))
          .toArray(OrderByArg[]::new));
    }
    ColumnVector input = table.getColumn(Integer.parseInt(words.get(0)));
    try (ColumnVector result = map(input, operation, words)) {
      return new Table(result);
    }
  }

  private static ColumnVector map(ColumnView input, String operation, List<String> words) {
    switch (operation) {
      case "round":
        return input.round(Integer.parseInt(words.get(1)), RoundMode.valueOf(words.get(2)));
      case "round_checked":
        return input.roundChecked(Integer.parseInt(words.get(1)), RoundMode.valueOf(words.get(2)));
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
        .withKeysSorted(keysSorted)
        .withSortedOutput(!keysSorted)
        .build();
    return table
        .groupBy(options, Arrays.stream(keys.split(",")).mapToInt(Integer::parseInt).toArray())
        .aggregate(rest.stream()
            .map(word -> lookUp(AGGREGATIONS, word).onColumn(columnOf(word)))
            .toArray(GroupByAggregationOnColumn[]::new));
  }

  /** Looks up the name in {@code name(column)}. */
  private static <T> T lookUp(Map<String, T> known, String word) {
    T found = known.get(word.split("[()]")[0]);
    assertNotNull(found, "unknown word " + word);
    return found;
  }

  private static int columnOf(String word) {
    return Integer.parseInt(word.split("[()]")[1]);
  }
}
