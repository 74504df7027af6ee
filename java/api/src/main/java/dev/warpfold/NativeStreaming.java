package dev.warpfold;

import java.lang.ref.Reference;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The native side of a {@link StreamingGroupBy}. Its calls on one handle take turns. */
final class NativeStreaming {
  static final int ROWS = 0;
  static final int HOST_BYTES = 1;
  static final int DISK_BYTES = 2;
  static final int HELD_GROUPS = 3;
  static final int HELD_BYTES = 4;
  static final int BUDGET_NEEDED = 5;

  private NativeStreaming() {}

  static long open(
      GroupByOptions options, SpillOptions spill, int[] keys, AggregationOnColumn[] aggregations) {
    LongBuffer request = NativeGroupBy.startRequest(options, keys.length, aggregations);
    request.put(keys.length);
    for (int key : keys) {
      request.put(key);
    }
    List<List<Integer>> pairs = ColumnPairs.distinct(aggregations);
    long firstPair = lastIndex(keys, aggregations) + 1L;
    for (AggregationOnColumn aggregation : aggregations) {
      long index = ColumnPairs.isPair(aggregation)
          ? firstPair + pairs.indexOf(ColumnPairs.indicesOf(aggregation))
          : aggregation.columnIndex;
      request.put(index).put(aggregation.spec.words());
    }
    NativeRuntime.requireBackend();
    return create(
        request.array(), spill.memoryBudget, spill.waitNanos, spill.hostLimit, spill.directory);
  }

  /** The highest index that a request names. The STRUCTs of its pairs go after that column. */
  static int lastIndex(int[] keys, AggregationOnColumn[] aggregations) {
    int last = Arrays.stream(keys).max().orElse(0);
    for (AggregationOnColumn aggregation : aggregations) {
      last = Math.max(last, Math.max(aggregation.columnIndex, aggregation.secondIndex));
    }
    return last;
  }

  static void add(
      long stream, ColumnView[] batch, AggregationOnColumn[] aggregations, int lastIndex) {
    try (ColumnPairs pairs = new ColumnPairs(batch, aggregations)) {
      List<ColumnView> columns = new ArrayList<>(List.of(batch));
      if (!pairs.structs().isEmpty()) {
        int last = Arguments.index(lastIndex, batch.length, "a column of the request");
        columns.addAll(last + 1, pairs.structs());
      }
      addBatch(stream, NativeNested.handles(columns.toArray(new ColumnView[0])));
    } finally {
      Reference.reachabilityFence(batch);
    }
  }

  /** The whole result, or its next batch; no columns when there are no more. */
  static native long[] take(long stream, boolean whole);

  static native long[] counters(long stream);

  static native void setBudget(long stream, long bytes);

  /** Does not take its turn. */
  static native void stopWaiting(long stream);

  static native void release(long stream);

  private static native long create(
      long[] request, long memoryBudget, long waitNanos, long hostLimit, String directory);

  private static native void addBatch(long stream, long[] columns);
}
