package dev.warpfold;

import java.lang.ref.Reference;

/** Makes lists and structs, and takes them apart. */
final class NativeNested {
  private NativeNested() {}

  static ColumnVector makeStruct(long rows, ColumnView[] fields) {
    NativeRuntime.requireBackend();
    try {
      return Results.vector(structOf(Arguments.notNegative(rows, "rows"), handles(fields)));
    } finally {
      Reference.reachabilityFence(fields);
    }
  }

  static ColumnVector makeList(long rows, ColumnView offsets, ColumnView elements) {
    long count = Arguments.notNull(offsets, "offsets").getRowCount();
    if (count - 1 != Arguments.notNegative(rows, "rows")) {
      throw new IllegalArgumentException(
          "offsets has " + count + " rows; " + rows + " lists need " + (rows + 1));
    }
    return offsets.withHandle(bounds -> elements.derive(handle -> listOf(bounds, handle)));
  }

  /** The caller keeps the columns reachable while the handles are in use. */
  static long[] handles(ColumnView[] columns) {
    long[] handles = new long[columns.length];
    for (int i = 0; i < columns.length; i++) {
      handles[i] = columns[i].handle();
    }
    return handles;
  }

  static native long[] children(long column, int start, int end);

  static native long[] listOffsets(long column);

  private static native long[] structOf(int rows, long[] fields);

  private static native long[] listOf(long offsets, long elements);
}
