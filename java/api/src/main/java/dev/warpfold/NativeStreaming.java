package dev.warpfold;

import java.lang.ref.Reference;
import java.nio.LongBuffer;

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
    for (AggregationOnColumn aggregation : aggregations) {
      request.put(aggregation.columnIndex).put(aggregation.spec.words());
    }
    NativeRuntime.requireBackend();
    return create(
        request.array(), spill.memoryBudget, spill.waitNanos, spill.hostLimit, spill.directory);
  }

  static void add(long stream, ColumnView[] batch) {
    try {
      addBatch(stream, NativeNested.handles(batch));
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
