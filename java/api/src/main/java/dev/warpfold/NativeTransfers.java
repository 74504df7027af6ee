package dev.warpfold;

/** Copies columns between the Java heap and the backend, each array in one piece. */
final class NativeTransfers {
  private NativeTransfers() {}

  static ColumnVector upload(HostData data) {
    NativeRuntime.requireBackend();
    if (data.type.isNestedType()) {
      return uploadNested(data);
    }
    int stringBytes = data.offsets == null ? 0 : data.offsets[data.rows];
    return Results.vector(importArrays(
        data.type.toWord(), data.rows, stringBytes, data.values, data.offsets, data.validity));
  }

  /** Uploads all of the columns or none. */
  static ColumnVector[] uploadAll(HostData[] columns) {
    ColumnVector[] uploaded = new ColumnVector[columns.length];
    int count = 0;
    try {
      for (; count < columns.length; count++) {
        uploaded[count] = upload(columns[count]);
      }
      return uploaded;
    } catch (RuntimeException | Error failure) {
      Results.closeFirst(count, uploaded);
      throw failure;
    }
  }

  private static ColumnVector uploadNested(HostData data) {
    ColumnVector[] children = uploadAll(data.children);
    try {
      long[] handles = NativeNested.handles(children);
      return Results.vector(importParent(data.rows, data.offsets, data.validity, handles));
    } finally {
      Results.closeFirst(children.length, children);
    }
  }

  static HostData download(ColumnView column) {
    return download(column, 0, (int) column.getRowCount());
  }

  static HostData download(ColumnView column, int start, int end) {
    DType type = column.valueType();
    Object[] parts = column.withHandle(handle -> exportArrays(handle, start, end));
    int[] offsets = (int[]) parts[1];
    byte[] validity = (byte[]) parts[2];
    if (!type.isNestedType()) {
      return new HostData(type, end - start, parts[0], offsets, validity);
    }
    try (ColumnView rows = column.subVector(start, end)) {
      HostData[] children = new HostData[rows.getNumChildren()];
      ColumnView[] views = rows.getChildColumnViews();
      try {
        for (int i = 0; i < children.length; i++) {
          children[i] = download(views[i]);
        }
      } finally {
        Results.closeFirst(views.length, views);
      }
      return new HostData(type, end - start, null, offsets, validity, children);
    }
  }

  static native long[] importArrays(
      long type, int rows, int stringBytes, Object values, int[] offsets, byte[] validity);

  /** Makes a list if there are offsets, and a struct if not. */
  private static native long[] importParent(
      int rows, int[] offsets, byte[] validity, long[] children);

  static native Object[] exportArrays(long column, int start, int end);
}
