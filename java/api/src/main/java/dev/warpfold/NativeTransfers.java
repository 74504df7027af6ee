package dev.warpfold;

/** Copies columns between the Java heap and the backend, each array in one piece. */
final class NativeTransfers {
  private NativeTransfers() {}

  static ColumnVector upload(HostData data) {
    NativeRuntime.requireBackend();
    int stringBytes = data.offsets == null ? 0 : data.offsets[data.rows];
    return Results.vector(importArrays(
        data.type.toWord(), data.rows, stringBytes, data.values, data.offsets, data.validity));
  }

  static HostData download(ColumnView column, int start, int end) {
    Object[] parts = column.withHandle(handle -> exportArrays(handle, start, end));
    return new HostData(
        column.valueType(), end - start, parts[0], (int[]) parts[1], (byte[]) parts[2]);
  }

  static native long[] importArrays(
      long type, int rows, int stringBytes, Object values, int[] offsets, byte[] validity);

  static native Object[] exportArrays(long column, int start, int end);
}
