package dev.warpfold;

/**
 * Runs aggregations defined in Java. For one of them, native code gives each group's values as a
 * list in place of a result. So it never calls back, and an exception crosses no boundary.
 */
final class NativeHostUdfs {
  private NativeHostUdfs() {}

  /** Puts each UDF's result in place of its lists. After a failure, all the columns are closed. */
  static ColumnVector[] applyAll(ColumnVector[] columns, AggregationOnColumn[] aggregations) {
    int keyCount = columns.length - aggregations.length;
    boolean succeeded = false;
    try {
      for (int i = keyCount; i < columns.length; i++) {
        AggregationSpec spec = aggregations[i - keyCount].spec;
        if (spec.udf() != null) {
          ColumnVector lists = columns[i];
          columns[i] = apply(spec, lists, false, NativeReductions.NONE);
          lists.close();
        }
      }
      succeeded = true;
      return columns;
    } finally {
      if (!succeeded) {
        Results.closeFirst(columns.length, columns);
      }
    }
  }

  /** Returns the UDF's result for the groups in {@code lists}, converted to a type's word. */
  static ColumnVector apply(
      AggregationSpec spec, ColumnView lists, boolean isWholeColumn, long type) {
    HostUDFWrapper udf = spec.udf();
    int overflow = spec.overflow().ordinal();
    ColumnView values = null;
    ColumnView offsets = null;
    ColumnVector result = null;
    try {
      values = lists.getChildColumnView(0);
      offsets = lists.getListOffsetsView();
      result = udf.aggregate(new GroupedValues(lists, values, offsets));
      check(udf, result, lists.getRowCount());
      return result.withHandle(
          rows -> lists.derive(groups -> finish(groups, rows, isWholeColumn, type, overflow)));
    } finally {
      closeIfOpen(result, offsets, values);
    }
  }

  static ColumnVector aggregate(ColumnView lists, AggregationSpec spec) {
    if (spec.udf() != null) {
      return apply(spec, lists, lists.getRowCount() == 1, NativeReductions.NONE);
    }
    return lists.derive(groups -> builtIn(groups, spec.words()));
  }

  private static void check(HostUDFWrapper udf, ColumnVector result, long groups) {
    String returned = "HOST_UDF " + udf.getClass().getName() + " returned ";
    if (result == null) {
      throw new IllegalArgumentException(returned + "null; it must return a column");
    }
    if (result.getRefCount() == 0) {
      throw new IllegalStateException(returned + "a column that is closed");
    }
    if (result.getRowCount() != groups) {
      throw new IllegalArgumentException(
          returned + result.getRowCount() + " rows for " + groups + " groups");
    }
  }

  /** A UDF may have closed what it was lent, which must not hide its result or its exception. */
  private static void closeIfOpen(ColumnView... columns) {
    for (ColumnView column : columns) {
      if (column != null && column.refCount.get() > 0) {
        column.close();
      }
    }
  }

  private static native long[] builtIn(long groups, long[] aggregation);

  private static native long[] finish(
      long groups, long result, boolean isWholeColumn, long type, int overflow);
}
