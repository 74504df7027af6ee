package dev.warpfold;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.function.Executable;

/** Assertions on columns and tables, whose rows are compared as boxed values. */
final class Checks {
  private Checks() {}

  static List<Object> row(Object... values) {
    return Arrays.asList(values);
  }

  static BigDecimal decimal(String text) {
    return new BigDecimal(text);
  }

  /** Reads through the public getters, and checks the null count against the nulls it sees. */
  static List<Object> valuesOf(HostColumnVector column) {
    List<Object> values = new ArrayList<>();
    for (int i = 0; i < column.getRowCount(); i++) {
      values.add(column.isNull(i) ? null : read(column, i));
    }
    assertEquals(Collections.frequency(values, null), column.getNullCount(), "null count");
    return values;
  }

  static List<Object> valuesOf(ColumnView column) {
    try (HostColumnVector host = column.copyToHost()) {
      assertEquals(host.getRowCount(), column.getRowCount(), "row count");
      assertEquals(host.getNullCount(), column.getNullCount(), "null count");
      return valuesOf(host);
    }
  }

  static List<List<Object>> rowsOf(Table table) {
    List<List<Object>> rows = new ArrayList<>();
    for (int i = 0; i < table.getRowCount(); i++) {
      rows.add(new ArrayList<>());
    }
    for (int column = 0; column < table.getNumberOfColumns(); column++) {
      List<Object> values = valuesOf(table.getColumn(column));
      for (int i = 0; i < rows.size(); i++) {
        rows.get(i).add(values.get(i));
      }
    }
    return rows;
  }

  static void assertColumn(ColumnView column, DType type, Object... expected) {
    assertEquals(type, column.getType());
    assertEquals(Arrays.asList(expected), valuesOf(column));
  }

  /** Also closes the column. */
  static void assertResult(ColumnView result, DType type, Object... expected) {
    try (result) {
      assertColumn(result, type, expected);
    }
  }

  /** Also closes the table. */
  static void assertRows(Table result, List<?>... expected) {
    try (result) {
      assertEquals(Arrays.asList(expected), rowsOf(result));
    }
  }

  /** The exception must be of exactly this class, and its message must hold each fragment. */
  static void assertRefused(Class<? extends Throwable> type, Executable call, String... fragments) {
    Throwable thrown = assertThrows(type, call);
    assertEquals(type, thrown.getClass());
    assertContains(thrown.getMessage(), fragments);
  }

  static void assertContains(String text, String... fragments) {
    for (String fragment : fragments) {
      assertTrue(text.contains(fragment), () -> "no \"" + fragment + "\" in: " + text);
    }
  }

  private static Object read(HostColumnVector column, int i) {
    DType type = column.getType();
    if (type.isNestedType()) {
      return type.equals(DType.LIST) ? column.getList(i) : column.getStruct(i);
    }
    if (type.isDecimalType()) {
      return column.getBigDecimal(i);
    }
    if (type.equals(DType.BOOL8)) {
      return column.getBoolean(i);
    }
    switch (type.storage()) {
      case BYTE:
        return column.getByte(i);
      case SHORT:
        return column.getShort(i);
      case INT:
        return column.getInt(i);
      case LONG:
        return column.getLong(i);
      case FLOAT:
        return column.getFloat(i);
      case DOUBLE:
        return column.getDouble(i);
      default:
        return column.getJavaString(i);
    }
  }
}
