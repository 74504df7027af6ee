package dev.warpfold.query;

/** Told how far a query has read, on the thread that runs it. An exception ends the query. */
@FunctionalInterface
public interface ProgressListener {
  /**
   * Called when more rows have been read. {@code totalRows} is -1 for a {@link BatchSource}. A
   * query that has a limit, or skips pages of a file, may end before it has read them all.
   */
  void onProgress(long rows, long totalRows);
}
