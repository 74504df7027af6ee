package dev.warpfold;

import static dev.warpfold.CaseOperations.adopt;
import static dev.warpfold.CaseOperations.lookUp;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The operations of the case files that collect values or pick rows. */
final class CollectingCases {
  static final Set<String> OPERATIONS = Set.of("collect", "gather", "filter");

  private static final Map<String, GroupByAggregation> AGGREGATIONS = Map.ofEntries(
      Map.entry("collect_list", GroupByAggregation.collectList()),
      Map.entry("collect_list_all", GroupByAggregation.collectList(NullPolicy.INCLUDE)),
      Map.entry("collect_set", GroupByAggregation.collectSet()),
      Map.entry("collect_set_equal", GroupByAggregation.collectSet(
          NullPolicy.INCLUDE, NullEquality.EQUAL, NaNEquality.ALL_EQUAL)),
      Map.entry("histogram", GroupByAggregation.histogram()),
      Map.entry("merge_lists", GroupByAggregation.mergeLists()),
      Map.entry("merge_sets", GroupByAggregation.mergeSets()),
      Map.entry("merge_histogram", GroupByAggregation.mergeHistogram()),
      Map.entry("min_by", GroupByAggregation.minBy()),
      Map.entry("min_by_last", GroupByAggregation.minBy(TieBreak.LAST)),
      Map.entry("max_by", GroupByAggregation.maxBy()),
      Map.entry("max_by_last", GroupByAggregation.maxBy(TieBreak.LAST)),
      Map.entry("mode", GroupByAggregation.mode()),
      Map.entry("mode_last", GroupByAggregation.mode(TieBreak.LAST)),
      Map.entry("correlation", GroupByAggregation.correlation()),
      Map.entry("regr_slope", GroupByAggregation.regression(RegressionStatistic.SLOPE)),
      Map.entry("regr_r2", GroupByAggregation.regression(RegressionStatistic.R2)),
      Map.entry("regr_sxx", GroupByAggregation.regression(RegressionStatistic.SXX)));

  private CollectingCases() {}

  static Table run(Table table, String operation, List<String> words) {
    if (!operation.equals("collect")) {
      ColumnVector picks = table.getColumn(Integer.parseInt(words.get(0)));
      return operation.equals("gather") ? table.gather(picks) : table.filter(picks);
    }
    int[] keys = indices(words.get(0));
    int[] columns = indices(words.get(1).split("[()]")[1]);
    boolean isStaged = words.contains("final");
    GroupByAggregation whole = aggregation(words.get(1));
    GroupByAggregation first = isStaged ? whole.inStage(AggregationStage.PARTIAL) : whole;
    GroupByOptions sorted = GroupByOptions.builder().withSortedOutput(true).build();
    GroupByAggregationOnColumn request =
        columns.length == 1 ? first.onColumn(columns[0]) : first.onColumns(columns[0], columns[1]);
    try (Table result = table.groupBy(sorted, keys).aggregate(request)) {
      if (words.size() == 2) {
        return exploded(result);
      }
      GroupByAggregation second =
          isStaged ? whole.inStage(AggregationStage.FINAL) : aggregation(words.get(2));
      try (Table merged = result.groupBy(sorted, 0).aggregate(second.onColumn(keys.length))) {
        return exploded(merged);
      }
    }
  }

  private static int[] indices(String word) {
    return Arrays.stream(word.split(",")).mapToInt(Integer::parseInt).toArray();
  }

  private static GroupByAggregation aggregation(String word) {
    String name = word.split("\\(")[0];
    double[] numbers = Arrays.stream(name.split("_"))
        .filter(part -> part.matches("[-.0-9]+"))
        .mapToDouble(Double::parseDouble)
        .toArray();
    switch (name.replaceAll("(_[-.0-9]+)+$", "")) {
      case "nth":
        return GroupByAggregation.nth((int) numbers[0], NullPolicy.INCLUDE);
      case "nth_valid":
        return GroupByAggregation.nth((int) numbers[0], NullPolicy.EXCLUDE);
      case "top":
        return GroupByAggregation.topK((int) numbers[0]);
      case "bottom":
        return GroupByAggregation.bottomK((int) numbers[0]);
      case "approx_nunique":
        return GroupByAggregation.approxNunique(numbers[0]);
      case "approx_quantile":
        return GroupByAggregation.approxQuantile(100, numbers);
      default:
        return lookUp(AGGREGATIONS, word);
    }
  }

  /** Of a key and a result: for lists, a row for each element and a column for each field. */
  private static Table exploded(Table table) {
    ColumnVector lists = table.getColumn(1);
    if (!lists.getType().equals(DType.LIST)) {
      return new Table(table.getColumn(0), lists);
    }
    try (HostColumnVector host = lists.copyToHost();
        ColumnVector owners = ColumnVector.fromInts(IntStream.range(0, (int) host.getRowCount())
            .filter(row -> !host.isNull(row))
            .flatMap(row -> IntStream.range(0, host.getList(row).size()).map(element -> row))
            .toArray());
        Table keys = new Table(table.getColumn(0));
        Table repeated = keys.gather(owners);
        ColumnView elements = lists.getChildColumnView(0)) {
      List<ColumnVector> columns = new ArrayList<>(List.of(repeated.getColumn(0).incRefCount()));
      for (ColumnView field : elements.getChildColumnViews()) {
        try (field) {
          columns.add(field.copyToColumnVector());
        }
      }
      if (columns.size() == 1) {
        columns.add(elements.copyToColumnVector());
      }
      return adopt(columns);
    }
  }
}
