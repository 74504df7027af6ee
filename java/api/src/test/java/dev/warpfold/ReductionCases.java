package dev.warpfold;

import static dev.warpfold.CaseOperations.adopt;
import static dev.warpfold.CaseOperations.columnOf;
import static dev.warpfold.CaseOperations.lookUp;
import static dev.warpfold.OverflowMode.WRAP;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The operations of the case files that reduce and scan, in terms of the public API. */
final class ReductionCases {
  static final Set<String> OPERATIONS =
      Set.of("reduce", "segmented", "scan", "fill", "groupscan", "runs");

  private static final Map<String, ReductionAggregation> REDUCTIONS = Map.ofEntries(
      Map.entry("sum", ReductionAggregation.sum()),
      Map.entry("product", ReductionAggregation.product()),
      Map.entry("wrapping_sum", ReductionAggregation.sum(WRAP)),
      Map.entry("wrapping_product", ReductionAggregation.product(WRAP)),
      Map.entry("wrapping_sum_of_squares", ReductionAggregation.sumOfSquares(WRAP)),
      Map.entry("min", ReductionAggregation.min()),
      Map.entry("max", ReductionAggregation.max()),
      Map.entry("sum_of_squares", ReductionAggregation.sumOfSquares()),
      Map.entry("mean", ReductionAggregation.mean()),
      Map.entry("wide_sum", ReductionAggregation.wideSum()),
      Map.entry("count", ReductionAggregation.count()),
      Map.entry("count_all", ReductionAggregation.count(NullPolicy.INCLUDE)),
      Map.entry("variance", ReductionAggregation.variance()),
      Map.entry("std", ReductionAggregation.standardDeviation()),
      Map.entry("skewness", ReductionAggregation.skewness()),
      Map.entry("kurtosis", ReductionAggregation.kurtosis()),
      Map.entry("arg_min", ReductionAggregation.argMin()),
      Map.entry("arg_max", ReductionAggregation.argMax()),
      Map.entry("any", ReductionAggregation.any()),
      Map.entry("all", ReductionAggregation.all()),
      Map.entry("sum_overflow", ReductionAggregation.sumOverflow()));

  private static final Map<String, SegmentedReductionAggregation> SEGMENTED = Map.of(
      "sum", SegmentedReductionAggregation.sum(),
      "product", SegmentedReductionAggregation.product(),
      "wrapping_sum", SegmentedReductionAggregation.sum(WRAP),
      "wrapping_product", SegmentedReductionAggregation.product(WRAP),
      "min", SegmentedReductionAggregation.min(),
      "max", SegmentedReductionAggregation.max(),
      "any", SegmentedReductionAggregation.any(),
      "all", SegmentedReductionAggregation.all());

  private static final Map<String, ScanAggregation> SCANS = Map.of(
      "sum", ScanAggregation.sum(),
      "product", ScanAggregation.product(),
      "wrapping_sum", ScanAggregation.sum(WRAP),
      "wrapping_product", ScanAggregation.product(WRAP),
      "min", ScanAggregation.min(),
      "max", ScanAggregation.max(),
      "ewma_half", ScanAggregation.ewma(0.5),
      "rank", ScanAggregation.rank(),
      "dense_rank", ScanAggregation.denseRank(),
      "percent_rank", ScanAggregation.percentRank());

  private static final Map<String, GroupByScanAggregation> GROUP_SCANS = Map.ofEntries(
      Map.entry("sum", GroupByScanAggregation.sum()),
      Map.entry("product", GroupByScanAggregation.product()),
      Map.entry("wrapping_sum", GroupByScanAggregation.sum(WRAP)),
      Map.entry("wrapping_product", GroupByScanAggregation.product(WRAP)),
      Map.entry("min", GroupByScanAggregation.min()),
      Map.entry("max", GroupByScanAggregation.max()),
      Map.entry("count", GroupByScanAggregation.count()),
      Map.entry("count_all", GroupByScanAggregation.count(NullPolicy.INCLUDE)),
      Map.entry("ewma_half", GroupByScanAggregation.ewma(0.5)),
      Map.entry("rank", GroupByScanAggregation.rank()),
      Map.entry("dense_rank", GroupByScanAggregation.denseRank()),
      Map.entry("percent_rank", GroupByScanAggregation.percentRank()));

  private static final Map<String, ReplacePolicy> POLICIES =
      Map.of("preceding", ReplacePolicy.PRECEDING, "following", ReplacePolicy.FOLLOWING);

  private ReductionCases() {}

  static Table run(Table table, String operation, List<String> words) {
    if (operation.equals("groupscan")) {
      return scanGroups(table.groupBy(Integer.parseInt(words.get(0))), words);
    }
    String call = words.get(0);
    ColumnView column = table.getColumn(columnOf(call));
    NullPolicy nulls = words.contains("include_nulls") ? NullPolicy.INCLUDE : NullPolicy.EXCLUDE;
    Optional<DType> type = option(words, "as=").map(CaseColumn::parseType);
    switch (operation) {
      case "reduce":
        ReductionAggregation reduction = lookUp(REDUCTIONS, call);
        return tableOf(type.map(to -> column.reduce(reduction, to))
            .orElseGet(() -> column.reduce(reduction)));
      case "segmented":
        SegmentedReductionAggregation each = lookUp(SEGMENTED, call);
        int[] bounds = Arrays.stream(words.get(1).split(",")).mapToInt(Integer::parseInt).toArray();
        try (ColumnVector offsets = ColumnVector.fromInts(bounds)) {
          return tableOf(type.map(to -> column.segmentedReduce(offsets, each, nulls, to))
              .orElseGet(() -> column.segmentedReduce(offsets, each, nulls)));
        }
      case "scan":
        ScanType scanType = words.contains("exclusive") ? ScanType.EXCLUSIVE : ScanType.INCLUSIVE;
        return tableOf(column.scan(lookUp(SCANS, call), scanType, nulls));
      case "fill":
        return tableOf(column.replaceNulls(lookUp(POLICIES, call)));
      default:
        return runs(table.getColumn(Integer.parseInt(words.get(1))), column, words);
    }
  }

  /** Java has one call for running results and another for filling nulls. */
  private static Table scanGroups(Table.GroupByOperation groups, List<String> words) {
    List<String> calls = words.subList(1, words.size());
    if (POLICIES.containsKey(calls.get(0).split("\\(")[0])) {
      return groups.replaceNulls(calls.stream()
          .map(call -> lookUp(POLICIES, call).onColumn(columnOf(call)))
          .toArray(ReplacePolicyWithColumn[]::new));
    }
    return groups.scan(calls.stream()
        .map(call -> lookUp(GROUP_SCANS, call).onColumn(columnOf(call)))
        .toArray(GroupByScanAggregationOnColumn[]::new));
  }

  private static Table runs(ColumnView keys, ColumnView values, List<String> words) {
    Optional<Double> substitute = option(words, "nan=").map(Double::valueOf);
    if (words.get(0).startsWith("count_non_zero")) {
      return substitute.map(nan -> Runs.countNonZeroByKey(keys, values, nan))
          .orElseGet(() -> Runs.countNonZeroByKey(keys, values));
    }
    GroupByAggregation aggregation = lookUp(CaseOperations.AGGREGATIONS, words.get(0));
    return substitute.map(nan -> Runs.reduceByKey(keys, values, aggregation, nan))
        .orElseGet(() -> Runs.reduceByKey(keys, values, aggregation));
  }

  private static Optional<String> option(List<String> words, String prefix) {
    return words.stream()
        .filter(word -> word.startsWith(prefix))
        .map(word -> word.substring(prefix.length()))
        .findFirst();
  }

  private static Table tableOf(Scalar value) {
    try (value) {
      if (!value.getType().equals(DType.STRUCT)) {
        return tableOf(ColumnVector.fromScalar(value, 1));
      }
      ColumnView[] fields = value.getChildrenFromStructScalar();
      try (ColumnView sum = fields[0];
          ColumnView flag = fields[1]) {
        return adopt(List.of(sum.copyToColumnVector(), flag.copyToColumnVector()));
      }
    }
  }

  private static Table tableOf(ColumnVector column) {
    return adopt(List.of(column));
  }
}
