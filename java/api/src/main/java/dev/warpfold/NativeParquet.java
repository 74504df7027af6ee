package dev.warpfold;

import java.io.File;
import java.lang.ref.Reference;

/** The native side of reading and writing Parquet. Calls on one reader take turns. */
final class NativeParquet {
  /** As the limit on a chunk, all the rows. */
  static final long WHOLE = -1;

  private NativeParquet() {}

  static long open(ParquetOptions opts, File path, long chunkBytes, long passBytes) {
    Arguments.notNull(opts, "opts");
    String name = Arguments.notNull(path, "path").getPath();
    NativeRuntime.requireBackend();
    return create(name, null, 0, 0, opts.columns, opts.timeUnit, chunkBytes, passBytes);
  }

  static long open(ParquetOptions opts, byte[] buffer, long offset, long len) {
    Arguments.notNull(opts, "opts");
    int start = Arguments.inRange(offset, 0, Arguments.notNull(buffer, "buffer").length, "offset");
    int length = Arguments.inRange(len, 0, buffer.length - start, "len");
    NativeRuntime.requireBackend();
    return create(null, buffer, start, length, opts.columns, opts.timeUnit, WHOLE, 0);
  }

  /** Releases the reader, whose first chunk has all the rows. */
  static Table readAll(long reader) {
    try {
      return next(reader);
    } finally {
      release(reader);
    }
  }

  /** Null when there are no more. */
  static Table next(long reader) {
    ColumnVector[] columns = Results.vectors(take(reader));
    return columns.length == 0 ? null : Table.adopt(columns);
  }

  static void write(ColumnView[] table, File path, boolean overwrite, String[] names) {
    try {
      writeTable(NativeNested.handles(table), Arguments.notNull(path, "path").getPath(), overwrite,
          Arguments.copyWithoutNulls(names, "columnNames"));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  static native boolean hasNext(long reader);

  static native void release(long reader);

  private static native long create(String path, byte[] array, int offset, int length,
      String[] columns, long timeUnit, long chunkBytes, long fetchBytes);

  private static native long[] take(long reader);

  private static native void writeTable(
      long[] columns, String path, boolean overwrite, String[] names);
}
