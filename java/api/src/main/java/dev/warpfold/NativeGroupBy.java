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
    try (ColumnPairs inputs = new ColumnPairs(table, aggregations)) {
      ColumnVector[] columns = Results.vectors(run(pack(inputs, keys, options, aggregations)));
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
    try (ColumnPairs inputs = new ColumnPairs(table, aggregations)) {
      return plan(pack(inputs, keys, options, aggregations));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  static ColumnVector leadingRows(
      ColumnView[] table,
      ColumnView[] keys,
      GroupByOptions options,
      OrderByArg order,
      int k,
      boolean dense) {
    ColumnView column = table[Arguments.index(order.index, table.length, "the order column")];
    long[] grouping = pack(keys, options);
    LongBuffer request = LongBuffer.allocate(grouping.length + 3).put(grouping);
    request.put(column.handle()).put(order.isDescending ? 1 : 0).put(order.isNullSmallest ? 1 : 0);
    try {
      return Results.vector(leading(request.array(), k, dense));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  /** A request without aggregations. */
  static long[] pack(ColumnView[] keys, GroupByOptions options) {
    LongBuffer request = startRequest(options, keys.length, new AggregationOnColumn[0]);
    NativeColumns.putHandles(request, keys);
    return request.array();
  }

  static long[] pack(
      ColumnPairs inputs,
      ColumnView[] keys,
      GroupByOptions options,
      AggregationOnColumn[] aggregations) {
    LongBuffer request = startRequest(options, keys.length, aggregations);
    NativeColumns.putHandles(request, keys);
    for (AggregationOnColumn aggregation : aggregations) {
      request.put(inputs.inputOf(aggregation).handle()).put(aggregation.spec.words());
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

  private static native long[] leading(long[] request, int k, boolean dense);
}
