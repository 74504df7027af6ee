package dev.warpfold;

import static dev.warpfold.CaseOperations.adopt;
import static dev.warpfold.CaseOperations.columnOf;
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

  private static final Map<String, GroupByAggregation> AGGREGATIONS = Map.of(
      "collect_list", GroupByAggregation.collectList(),
      "collect_list_all", GroupByAggregation.collectList(NullPolicy.INCLUDE),
      "collect_set", GroupByAggregation.collectSet(),
      "collect_set_equal",
      GroupByAggregation.collectSet(NullPolicy.INCLUDE, NullEquality.EQUAL, NaNEquality.ALL_EQUAL),
      "histogram", GroupByAggregation.histogram(),
      "merge_lists", GroupByAggregation.mergeLists(),
      "merge_sets", GroupByAggregation.mergeSets(),
      "merge_histogram", GroupByAggregation.mergeHistogram());

  private CollectingCases() {}

  static Table run(Table table, String operation, List<String> words) {
    if (!operation.equals("collect")) {
      ColumnVector picks = table.getColumn(Integer.parseInt(words.get(0)));
      return operation.equals("gather") ? table.gather(picks) : table.filter(picks);
    }
    int[] keys = Arrays.stream(words.get(0).split(",")).mapToInt(Integer::parseInt).toArray();
    GroupByAggregationOnColumn request = aggregation(words.get(1)).onColumn(columnOf(words.get(1)));
    try (Table result = table.groupBy(keys).aggregate(request)) {
      if (words.size() == 2) {
        return exploded(result);
      }
      try (Table merged =
          result.groupBy(0).aggregate(aggregation(words.get(2)).onColumn(keys.length))) {
        return exploded(merged);
      }
    }
  }

  private static GroupByAggregation aggregation(String word) {
    if (!word.startsWith("nth_")) {
      return lookUp(AGGREGATIONS, word);
    }
    int position = Integer.parseInt(word.substring(word.lastIndexOf('_') + 1, word.indexOf('(')));
    return GroupByAggregation.nth(
        position, word.startsWith("nth_valid_") ? NullPolicy.EXCLUDE : NullPolicy.INCLUDE);
  }

  /** Of a key and a result: for lists, a row for each element and a column for each field. */
  private static Table exploded(Table table) {
    ColumnVector lists = table.getColumn(1);
    if (!lists.getType().equals(DType.LIST)) {
      return new Table(table.getColumn(0), lists);
    }
    try (HostColumnVector host = lists.copyToHost();
        ColumnVector owners = ColumnVector.fromInts(IntStream.range(0, (int) host.getRowCount())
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
