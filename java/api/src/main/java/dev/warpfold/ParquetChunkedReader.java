package dev.warpfold;

import java.io.File;
import java.lang.ref.Reference;

/**
 * Reads a Parquet file, or a folder of them, as tables of a limited size, in the order of its rows.
 * Once a read has failed, the reader holds no memory, and each later one throws the same.
 */
public final class ParquetChunkedReader implements AutoCloseable {
  private static final String NOUN = "Parquet reader";

  private final RefCount refCount = new RefCount(NOUN);
  private final long handle;
  private final Cleanup cleanup;

  /** Reads every column. */
  public ParquetChunkedReader(long chunkSizeByteLimit, File filePath) {
    this(chunkSizeByteLimit, ParquetOptions.DEFAULT, filePath);
  }

  /** Reads the columns that the options include. */
  public ParquetChunkedReader(long chunkSizeByteLimit, ParquetOptions opts, File filePath) {
    this(chunkSizeByteLimit, 0, opts, filePath);
  }

  /**
   * Reads the footers, and checks the options against them.
   *
   * @param chunkSizeByteLimit the bytes that a table aims to stay within; 0, or more than 2 GiB,
   *     means 2 GiB
   * @param passReadLimit how many of the file's bytes to hold at a time, though a page of each
   *     column is always held; 0 means 16 MiB
   * @param opts the columns to read
   * @param filePath a file or a folder
   */
  public ParquetChunkedReader(
      long chunkSizeByteLimit, long passReadLimit, ParquetOptions opts, File filePath) {
    long chunkBytes = limit(chunkSizeByteLimit, "chunkSizeByteLimit");
    handle = NativeParquet.open(opts, filePath, chunkBytes == 0 ? Integer.MAX_VALUE : chunkBytes,
        limit(passReadLimit, "passReadLimit"));
    cleanup = new Cleanup(this, NOUN, filePath, handle, NativeParquet::release);
  }

  /** No column of a table within the result can pass the limits on rows and string bytes. */
  private static int limit(long bytes, String name) {
    return Arguments.notNegative(Math.min(bytes, Integer.MAX_VALUE), name);
  }

  /** Returns whether there is another table. There is always a first, even if it has no rows. */
  public boolean hasNext() {
    try {
      refCount.checkOpen();
      return NativeParquet.hasNext(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns the next table, which the caller closes, or null if there are no more. */
  public Table readChunk() {
    try {
      refCount.checkOpen();
      return NativeParquet.next(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public void close() {
    refCount.release();
    try {
      cleanup.close();
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
