package dev.warpfold;

import java.lang.ref.Reference;

/** Picks rows of a table, and orders the elements of lists. */
final class NativeRows {
  private NativeRows() {}

  static ColumnVector[] gather(ColumnView[] table, ColumnView rows) {
    return pickBy(table, Arguments.notNull(rows, "rows"), false);
  }

  static ColumnVector[] filter(ColumnView[] table, ColumnView mask) {
    return pickBy(table, Arguments.notNull(mask, "mask"), true);
  }

  private static ColumnVector[] pickBy(ColumnView[] table, ColumnView picks, boolean isMask) {
    try {
      long[] columns = NativeNested.handles(table);
      return Results.vectors(picks.withHandle(handle -> pick(columns, handle, isMask)));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  static native long[] sortLists(long lists, boolean descending, boolean nullSmallest);

  private static native long[] pick(long[] table, long picks, boolean isMask);
}
