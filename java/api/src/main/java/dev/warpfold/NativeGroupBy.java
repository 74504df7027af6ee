package dev.warpfold;

import java.lang.ref.Reference;
import java.nio.LongBuffer;

/** Packs a grouped aggregation into one request, which names only the columns that it reads. */
final class NativeGroupBy {
  private static final int OPTION_WORDS = 5;

  private NativeGroupBy() {}

  static ColumnVector[] aggregate(
      ColumnView[] table,
      ColumnView[] keys,
      GroupByOptions options,
      AggregationOnColumn[] aggregations) {
    try {
      ColumnVector[] columns = Results.vectors(run(pack(table, keys, options, aggregations)));
      return NativeHostUdfs.applyAll(columns, aggregations);
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  static String explain(
      ColumnView[] table,
      ColumnView[] keys,
      GroupByOptions options,
      AggregationOnColumn[] aggregations) {
    try {
      return plan(pack(table, keys, options, aggregations));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  static long[] pack(
      ColumnView[] table,
      ColumnView[] keys,
      GroupByOptions options,
      AggregationOnColumn[] aggregations) {
    LongBuffer request = startRequest(options, keys.length, aggregations);
    NativeColumns.putHandles(request, keys);
    for (AggregationOnColumn aggregation : aggregations) {
      int index = Arguments.index(aggregation.columnIndex, table.length, "the aggregated column");
      request.put(table[index].handle()).put(aggregation.spec.words());
    }
    return request.array();
  }

  /** The options, with room for a list of keys and for each aggregation after its column. */
  static LongBuffer startRequest(
      GroupByOptions options, int keyCount, AggregationOnColumn[] aggregations) {
    int wordCount = OPTION_WORDS + 1 + keyCount;
    for (AggregationOnColumn aggregation : aggregations) {
      wordCount += 1 + aggregation.spec.wordCount();
    }
    return LongBuffer.allocate(wordCount)
        .put(options.ignoreNullKeys ? 1 : 0)
        .put(options.keysSorted ? 1 : 0)
        .put(options.sortedOutput ? 1 : 0)
        .put(options.anyOrder ? 1 : 0)
        .put(options.reproducibleSums ? 1 : 0);
  }

  static native long[] run(long[] request);

  private static native String plan(long[] request);
}
