package dev.warpfold;

/**
 * Imports and exports through the addresses of Arrow's {@code ArrowSchema} and {@code ArrowArray}
 * structs. A wrong address would crash the JVM, so this is not public: {@code warpfold-arrow} finds
 * these methods by name.
 */
final class CDataInterface {
  private CDataInterface() {}

  /**
   * Makes a column of an array. The schema is only read, and stays the caller's to release.
   *
   * <p>The array is moved out of its struct, which is left marked as released, and its callback is
   * called once no column shares its memory. Until then its buffers must not be written to. If this
   * throws and the struct is not marked, the array is still the caller's.
   */
  static ColumnVector importColumn(long schemaAddress, long arrayAddress) {
    return NativeArrow.read(schemaAddress, arrayAddress, false)[0];
  }

  /** Like {@link #importColumn}, for a record batch: a struct array of the table's columns. */
  static Table importTable(long schemaAddress, long arrayAddress) {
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
  static void exportColumn(
      ColumnView column, String name, boolean isBinary, long schemaAddress, long arrayAddress) {
    ColumnView[] columns = {Arguments.notNull(column, "column")};
    String[] names = {Arguments.notNull(name, "name")};
    NativeArrow.write(columns, names, new boolean[] {isBinary}, false, schemaAddress, arrayAddress);
  }

  /** Like {@link #exportColumn}, as a record batch with one name for each column. */
  static void exportTable(
      Table table, String[] names, boolean[] areBinary, long schemaAddress, long arrayAddress) {
    ColumnView[] columns = new ColumnView[Arguments.notNull(table, "table").getNumberOfColumns()];
    for (int i = 0; i < columns.length; i++) {
      columns[i] = table.getColumn(i);
    }
    NativeArrow.write(columns, Arguments.copyWithoutNulls(names, "names"), areBinary, true,
        schemaAddress, arrayAddress);
  }
}
