package dev.warpfold;

import java.util.function.LongConsumer;

/**
 * What {@code dev.warpfold.query} needs of this package. Handles are no part of the API, so this is
 * not public, and that package finds these methods by name.
 */
final class QueryAccess {
  private QueryAccess() {}

  static void requireLibrary() {
    NativeRuntime.requireLibrary();
  }

  static void requireBackend() {
    NativeRuntime.requireBackend();
  }

  /** The table must stay reachable for as long as they are used. */
  static long[] handles(Table table) {
    long[] handles = new long[table.getNumberOfColumns()];
    for (int i = 0; i < handles.length; i++) {
      handles[i] = table.getColumn(i).handle();
    }
    return handles;
  }

  static Table adopt(long[] results) {
    return Table.adopt(Results.vectors(results));
  }

  /** Returns what closes the handle. If the owner is lost first, it is freed with a report. */
  static Runnable guard(Object owner, long handle, LongConsumer release) {
    return new Cleanup(owner, "ResultBatches", "of a query", handle, release)::close;
  }
}
