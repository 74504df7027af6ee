package dev.warpfold;

import java.lang.ref.Reference;
import java.nio.LongBuffer;

/** Running results and filled nulls, of a column and of each group. */
final class NativeScans {
  private NativeScans() {}

  static ColumnVector scan(
      Reducible column, ScanAggregation aggregation, ScanType scanType, NullPolicy nullPolicy) {
    long[] words = Arguments.notNull(aggregation, "aggregation").spec.words();
    int type = Arguments.notNull(scanType, "scanType").ordinal();
    int nulls = Arguments.notNull(nullPolicy, "nullPolicy").ordinal();
    return column.derive(handle -> running(handle, words, type, nulls));
  }

  static ColumnVector replaceNulls(Reducible column, ReplacePolicy policy) {
    int ordinal = Arguments.notNull(policy, "policy").ordinal();
    return column.derive(handle -> filled(handle, ordinal));
  }

  static ColumnVector[] scanGroups(
      ColumnView[] table, ColumnView[] keys, GroupByOptions options, AggregationOnColumn[] scans) {
    try (ColumnPairs inputs = new ColumnPairs(table, scans)) {
      return Results.vectors(ofGroups(NativeGroupBy.pack(inputs, keys, options, scans), false));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  static ColumnVector[] replaceNullsInGroups(
      ColumnView[] table,
      ColumnView[] keys,
      GroupByOptions options,
      ReplacePolicyWithColumn[] replacements) {
    long[] grouping = NativeGroupBy.pack(keys, options);
    LongBuffer request = LongBuffer.allocate(grouping.length + 2 * replacements.length);
    request.put(grouping);
    for (ReplacePolicyWithColumn replacement : replacements) {
      int index = Arguments.index(replacement.columnIndex, table.length, "the replaced column");
      request.put(table[index].handle()).put(replacement.policy.ordinal());
    }
    try {
      return Results.vectors(ofGroups(request.array(), true));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  private static native long[] running(long column, long[] aggregation, int scanType, int nulls);

  private static native long[] filled(long column, int policy);

  private static native long[] ofGroups(long[] request, boolean fills);
}
