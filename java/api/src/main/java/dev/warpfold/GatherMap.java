package dev.warpfold;

/**
 * The rows of one side of a join, for {@link Table#gather}. {@link Integer#MIN_VALUE} stands for a
 * row of nulls, which is what a gather gives for it.
 */
public final class GatherMap implements AutoCloseable {
  private final RefCount refCount = new RefCount("GatherMap");
  private final ColumnVector rows;

  GatherMap(ColumnVector rows) {
    this.rows = rows;
  }

  /** Returns the number of rows in the join. */
  public long getRowCount() {
    refCount.checkOpen();
    return rows.getRowCount();
  }

  /** Returns some of them as INT32 without nulls, sharing their memory. The caller closes it. */
  public ColumnView toColumnView(long startRow, int numRows) {
    int count = (int) getRowCount();
    int start = Arguments.inRange(startRow, 0, count, "startRow");
    return rows.subVector(start, start + Arguments.inRange(numRows, 0, count - start, "numRows"));
  }

  /** Frees the map. The views that it gave stay usable. */
  @Override
  public void close() {
    if (refCount.release()) {
      rows.close();
    }
  }
}
