package dev.warpfold;

import java.lang.ref.Reference;
import java.nio.LongBuffer;

/** Packs aggregations over windows into one request. */
final class NativeWindows {
  private NativeWindows() {}

  static ColumnVector rolling(
      ColumnView column, RollingAggregation aggregation, WindowOptions options) {
    AggregationOverWindow[] over = {
      Arguments.notNull(aggregation, "aggregation").onColumn(0).overWindow(options)
    };
    return aggregate(new ColumnView[] {column}, new ColumnView[0], over, false)[0];
  }

  static ColumnVector[] aggregate(
      ColumnView[] table, ColumnView[] keys, AggregationOverWindow[] given, boolean overRanges) {
    AggregationOverWindow[] aggregations =
        Arguments.notEmpty(Arguments.copyWithoutNulls(given, "aggregations"), "aggregations");
    int wordCount = 1 + keys.length;
    for (AggregationOverWindow over : aggregations) {
      checkFrame(over.getWindowOptions(), overRanges);
      wordCount += 2 + over.spec.wordCount() + over.getWindowOptions().wordCount();
      wordCount += over.spec.defaults() == null ? 0 : 1;
    }
    LongBuffer request = LongBuffer.allocate(wordCount);
    NativeColumns.putHandles(request, keys);
    try (ColumnPairs inputs = new ColumnPairs(table, aggregations)) {
      for (AggregationOverWindow over : aggregations) {
        request.put(inputs.inputOf(over).handle()).put(over.spec.words());
        ColumnView defaults = over.spec.defaults();
        NativeColumns.putHandles(
            request, defaults == null ? new ColumnView[0] : new ColumnView[] {defaults});
        over.getWindowOptions().put(request, table);
      }
      return Results.vectors(run(request.array()));
    } finally {
      Reference.reachabilityFence(table);
      Reference.reachabilityFence(aggregations);
    }
  }

  private static void checkFrame(WindowOptions options, boolean overRanges) {
    if (options.isRange() != overRanges) {
      throw new IllegalArgumentException(overRanges
          ? "the window names no order column; aggregateWindowsOverRanges takes range frames"
          : "the window names an order column; only aggregateWindowsOverRanges takes range frames");
    }
  }

  private static native long[] run(long[] request);
}
