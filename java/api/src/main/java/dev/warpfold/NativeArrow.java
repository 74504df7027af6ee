package dev.warpfold;

import java.lang.ref.Reference;

/** Reads and writes Arrow's C structs. */
final class NativeArrow {
  private NativeArrow() {}

  static ColumnVector[] read(long schema, long array, boolean isBatch) {
    NativeRuntime.requireBackend();
    return Results.vectors(importStructs(schema, array, isBatch));
  }

  static void write(ColumnView[] columns, String[] names, boolean[] areBinary, boolean isBatch,
      long schema, long array) {
    byte[] flags = new byte[areBinary.length];
    for (int i = 0; i < flags.length; i++) {
      flags[i] = (byte) (areBinary[i] ? 1 : 0);
    }
    try {
      exportStructs(NativeNested.handles(columns), names, flags, isBatch, schema, array);
    } finally {
      Reference.reachabilityFence(columns);
    }
  }

  private static native long[] importStructs(long schema, long array, boolean isBatch);

  private static native void exportStructs(
      long[] columns, String[] names, byte[] areBinary, boolean isBatch, long schema, long array);
}
