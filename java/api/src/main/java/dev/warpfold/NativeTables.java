package dev.warpfold;

import java.lang.ref.Reference;
import java.util.function.Function;

/** Repeats rows, searches sorted ones, and drops duplicates. */
final class NativeTables {
  private NativeTables() {}

  /** Keeps the columns reachable while native code reads them. */
  static <T> T withHandles(Table table, Function<long[], T> call) {
    ColumnView[] columns = table.open();
    try {
      return call.apply(NativeNested.handles(columns));
    } finally {
      Reference.reachabilityFence(columns);
    }
  }

  static Table derive(Table table, Function<long[], long[]> operation) {
    return Table.adopt(Results.vectors(withHandles(table, operation)));
  }

  static ColumnVector search(Table table, Table values, OrderByArg[] args, boolean isUpper) {
    Arguments.notNull(values, "valueTable");
    long[] order = OrderByArg.toWords(args);
    return Results.vector(withHandles(table, sorted ->
        withHandles(values, sought -> searchSorted(sorted, sought, order, isUpper))));
  }

  /** The order by every column of a table, which the values must match in number. */
  static OrderByArg[] orderOfAll(
      Table table, boolean[] areNullsSmallest, Table values, boolean[] descFlags) {
    OrderByArg[] order = new OrderByArg[table.getNumberOfColumns()];
    int ofValues = Arguments.notNull(values, "valueTable").getNumberOfColumns();
    int ofNulls = Arguments.notNull(areNullsSmallest, "areNullsSmallest").length;
    int ofFlags = Arguments.notNull(descFlags, "descFlags").length;
    if (ofValues != order.length || ofNulls != order.length || ofFlags != order.length) {
      throw new IllegalArgumentException(
          "areNullsSmallest, valueTable and descFlags describe " + ofNulls + ", " + ofValues
              + " and " + ofFlags + " columns where the table has " + order.length);
    }
    for (int i = 0; i < order.length; i++) {
      order[i] = descFlags[i]
          ? OrderByArg.desc(i, areNullsSmallest[i])
          : OrderByArg.asc(i, areNullsSmallest[i]);
    }
    return order;
  }

  static native long[] repeatRows(long[] table, int count);

  static native long[] repeatRowsBy(long[] table, long counts);

  static native int countValues(long column, int nulls);

  static native int countRows(long[] table, int nulls);

  static native long[] keepDistinct(long[] table, int[] keys, int keep, int nulls);

  private static native long[] searchSorted(
      long[] table, long[] values, long[] order, boolean isUpper);
}
