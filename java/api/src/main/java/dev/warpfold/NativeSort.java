package dev.warpfold;

import java.lang.ref.Reference;
import java.nio.LongBuffer;

/** Orders the rows of a table. */
final class NativeSort {
  private NativeSort() {}

  /** Returns the sorted columns, or with {@code orderOnly} one column of their row numbers. */
  static ColumnVector[] sort(ColumnView[] table, OrderByArg[] args, boolean orderOnly) {
    long[] order = OrderByArg.toWords(args);
    LongBuffer request = LongBuffer.allocate(1 + table.length + order.length);
    NativeColumns.putHandles(request, table);
    request.put(order);
    try {
      return Results.vectors(sort(request.array(), orderOnly));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  private static native long[] sort(long[] request, boolean orderOnly);
}
