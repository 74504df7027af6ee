package dev.warpfold.duckdb;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.warpfold.ColumnView;
import dev.warpfold.DType;
import dev.warpfold.HostColumnVector;
import dev.warpfold.HostColumnVectorCore;
import dev.warpfold.Table;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** An in-memory DuckDB that holds copies of tables, and judges columns by its queries. */
final class DuckDb implements AutoCloseable {
  /** For doubles, relative to the expected value or to 1 if that is smaller. */
  private static final double TOLERANCE = 1e-9;

  private final Connection connection = DriverManager.getConnection("jdbc:duckdb:");

  DuckDb() throws SQLException {
    execute("SET threads = 1");
    execute("SET autoinstall_known_extensions = false");
  }

  /** Copies flat columns under these names, after a column {@code id} that numbers rows from 0. */
  void load(String name, Table table, String... columnNames) throws SQLException {
    StringJoiner schema = new StringJoiner(", ").add("id INTEGER");
    List<List<Object>> columns = new ArrayList<>();
    for (int i = 0; i < columnNames.length; i++) {
      schema.add(columnNames[i] + " " + sqlType(table.getColumn(i).getType()));
      columns.add(values(table.getColumn(i)));
    }
    StringJoiner rows = new StringJoiner(", ");
    for (int row = 0; row < table.getRowCount(); row++) {
      StringJoiner fields = new StringJoiner(", ", "(", ")").add(Integer.toString(row));
      for (List<Object> column : columns) {
        Object value = column.get(row);
        fields.add(value == null ? "NULL" : "'" + value.toString().replace("'", "''") + "'");
      }
      rows.add(fields.toString());
    }
    execute("CREATE OR REPLACE TABLE " + name + " (" + schema + ")");
    execute("INSERT INTO " + name + " VALUES " + rows);
  }

  /** The query's columns must be the table's, row for row. Numbers match by value, not by type. */
  void assertGives(String query, Table actual) throws SQLException {
    List<List<Object>> expected = query(query);
    assertEquals(expected.size(), actual.getNumberOfColumns(), query);
    for (int i = 0; i < expected.size(); i++) {
      assertSame(expected.get(i), values(actual.getColumn(i)), query + "\ncolumn " + i);
    }
  }

  /** Returns the values of each column of the result. */
  List<List<Object>> query(String query) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      List<List<Object>> columns = new ArrayList<>();
      while (columns.size() < result.getMetaData().getColumnCount()) {
        columns.add(new ArrayList<>());
      }
      while (result.next()) {
        for (int i = 0; i < columns.size(); i++) {
          Object value = result.getObject(i + 1);
          columns.get(i)
              .add(value instanceof Array list ? Arrays.asList((Object[]) list.getArray()) : value);
        }
      }
      return columns;
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  static void assertSame(Object expected, Object actual, String where) {
    if (expected instanceof List<?> wanted && actual instanceof List<?> got) {
      assertEquals(wanted.size(), got.size(), where);
      for (int i = 0; i < wanted.size(); i++) {
        assertSame(wanted.get(i), got.get(i), where + ", item " + i);
      }
    } else if (expected instanceof Number wanted && actual instanceof Double got) {
      double value = wanted.doubleValue();
      double size = Double.isFinite(value) ? Math.max(1, Math.abs(value)) : 0;
      assertEquals(value, got, TOLERANCE * size, where);
    } else if (expected instanceof Number && actual instanceof Number) {
      assertEquals(exact(expected), exact(actual), where);
    } else {
      assertEquals(expected, actual, where);
    }
  }

  /** Times come as counts of their units. */
  static List<Object> values(ColumnView column) {
    try (HostColumnVector host = column.copyToHost()) {
      List<Object> values = new ArrayList<>();
      for (long row = 0; row < host.getRowCount(); row++) {
        values.add(host.isNull(row) ? null : value(host, row));
      }
      return values;
    }
  }

  private static Object value(HostColumnVectorCore column, long row) {
    return switch (column.getType().getTypeId()) {
      case BOOL8 -> column.getBoolean(row);
      case INT8 -> column.getByte(row);
      case INT16 -> column.getShort(row);
      case INT32, TIMESTAMP_DAYS, DURATION_DAYS -> column.getInt(row);
      case FLOAT32 -> Double.valueOf(column.getFloat(row));
      case FLOAT64 -> column.getDouble(row);
      case DECIMAL32, DECIMAL64, DECIMAL128 -> column.getBigDecimal(row);
      case STRING -> column.getJavaString(row);
      case LIST -> column.getList(row);
      default -> column.getLong(row);
    };
  }

  private static String sqlType(DType type) {
    return switch (type.getTypeId()) {
      case BOOL8 -> "BOOLEAN";
      case FLOAT32 -> "FLOAT";
      case FLOAT64 -> "DOUBLE";
      case DECIMAL32, DECIMAL64, DECIMAL128 ->
          "DECIMAL(" + type.getDecimalMaxPrecision() + ", " + -type.getScale() + ")";
      case STRING -> "VARCHAR";
      default -> "BIGINT";
    };
  }

  private static BigDecimal exact(Object number) {
    return new BigDecimal(number.toString()).stripTrailingZeros();
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
