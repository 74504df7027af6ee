package dev.warpfold;

/**
 * Imports and exports through the addresses of Arrow's {@code ArrowSchema} and {@code ArrowArray}
 * structs. Programs that have Arrow's Java library should use {@code warpfold-arrow} instead.
 *
 * <p>This is the one class that must trust its caller: <b>a wrong address, or a buffer shorter than
 * its array says, can crash the JVM.</b> What the buffers hold is checked.
 */
public final class CDataInterface {
  private CDataInterface() {}

  /**
   * Makes a column of an array. The schema is only read, and stays the caller's to release.
   *
   * <p>The array is moved out of its struct, which is left marked as released, and its callback is
   * called once no column shares its memory. Until then its buffers must not be written to. If this
   * throws and the struct is not marked, the array is still the caller's.
   */
  public static ColumnVector importColumn(long schemaAddress, long arrayAddress) {
    return NativeArrow.read(schemaAddress, arrayAddress, false)[0];
  }

  /** Like {@link #importColumn}, for a record batch: a struct array of the table's columns. */
  public static Table importTable(long schemaAddress, long arrayAddress) {
    ColumnVector[] columns = NativeArrow.read(schemaAddress, arrayAddress, true);
    try {
      return new Table(columns);
    } finally {
      Results.closeFirst(columns.length, columns);
    }
  }

  /**
   * Fills two empty structs, which their consumer must release. They do not depend on the column
   * staying open. Their buffers may be the column's own, and must not be written to.
   */
  public static void exportColumn(
      ColumnView column, String name, long schemaAddress, long arrayAddress) {
    ColumnView[] columns = {Arguments.notNull(column, "column")};
    String[] names = {Arguments.notNull(name, "name")};
    NativeArrow.write(columns, names, false, schemaAddress, arrayAddress);
  }

  /** Like {@link #exportColumn}, as a record batch with one name for each column. */
  public static void exportTable(
      Table table, String[] names, long schemaAddress, long arrayAddress) {
    ColumnView[] columns = new ColumnView[Arguments.notNull(table, "table").getNumberOfColumns()];
    for (int i = 0; i < columns.length; i++) {
      columns[i] = table.getColumn(i);
    }
    NativeArrow.write(
        columns, Arguments.copyWithoutNulls(names, "names"), true, schemaAddress, arrayAddress);
  }
}
