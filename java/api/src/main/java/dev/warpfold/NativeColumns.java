package dev.warpfold;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.nio.LongBuffer;

/** Makes, cuts, joins and frees columns. */
final class NativeColumns {
  private NativeColumns() {}

  /** Joins each group into one column. */
  static ColumnVector[] concatenate(ColumnView[]... groups) {
    int wordCount = 0;
    for (ColumnView[] group : groups) {
      wordCount += 1 + group.length;
    }
    LongBuffer words = LongBuffer.allocate(wordCount);
    for (ColumnView[] group : groups) {
      putHandles(words, group);
    }
    try {
      return Results.vectors(concatenateEach(words.array()));
    } finally {
      Reference.reachabilityFence(groups);
    }
  }

  /** Writes a list of handles. The caller keeps the columns reachable while it is in use. */
  static void putHandles(LongBuffer words, ColumnView[] columns) {
    words.put(columns.length);
    for (ColumnView column : columns) {
      words.put(column.handle());
    }
  }

  static ColumnVector sequence(Scalar first, Scalar step, int rows) {
    DType type = Arguments.notNull(first, "first").getType();
    if (!Arguments.notNull(step, "step").getType().equals(type)) {
      throw new IllegalArgumentException(
          "step is " + step.getType() + "; it must be " + type + ", as first is");
    }
    LongBuffer numbers = LongBuffer.allocate(4);
    putNumber(numbers, first, "first");
    putNumber(numbers, step, "step");
    NativeRuntime.requireBackend();
    return Results.vector(ramp(type.toWord(), numbers.array(), rows));
  }

  static void putNumber(LongBuffer halves, Scalar number, String name) {
    if (!number.isValid()) {
      throw new IllegalArgumentException(name + " is a null scalar; it must be valid");
    }
    Object values = number.data().values;
    switch (number.getType().storage()) {
      case FLOAT:
      case DOUBLE:
        halves.put(Double.doubleToRawLongBits(Array.getDouble(values, 0))).put(0);
        break;
      case INT128:
        halves.put((long[]) values, 0, 2);
        break;
      case UTF8:
      case NONE:
        throw new CudfException("sequence does not take " + number.getType());
      default:
        long value = Array.getLong(values, 0);
        halves.put(value).put(value >> (Long.SIZE - 1));
    }
  }

  static native void release(long column);

  static native long memorySize(long column);

  static native long nullCount(long column);

  static native long[] slice(long column, int[] startEndPairs);

  static native long[] repeat(long oneRow, int rows);

  static native long[] dictionaryEncode(long column);

  private static native long[] concatenateEach(long[] groups);

  private static native long[] ramp(long type, long[] firstAndStep, int rows);
}
