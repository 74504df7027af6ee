package dev.warpfold.duckdb;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import org.duckdb.DuckDBDriver;

/** An empty DuckDB. The user's text reaches its queries only through variables. */
final class Database implements AutoCloseable {
  private final Connection connection;

  Database() throws SQLException {
    Properties settings = new Properties();
    settings.setProperty(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    settings.setProperty("autoinstall_known_extensions", "false");
    connection = DriverManager.getConnection("jdbc:duckdb:", settings);
  }

  /** Sets a variable to a number, a string or a list of strings, and returns the SQL to read it. */
  String set(String name, Object value) throws SQLException {
    String sql = "SET VARIABLE \"" + name + "\" = ?";
    try (PreparedStatement set = connection.prepareStatement(sql)) {
      set.setObject(1, value instanceof List<?> list
          ? connection.createArrayOf("VARCHAR", list.toArray())
          : value);
      set.execute();
    }
    return get(name);
  }

  static String get(String name) {
    return "getvariable('" + name + "')";
  }

  /** For a few rows. They are stored first, because a streamed result can hide why it failed. */
  ResultSet query(String sql) throws SQLException {
    try (Statement store = connection.createStatement()) {
      store.execute("CREATE OR REPLACE TABLE result AS FROM (" + sql + ")");
    }
    return stream("FROM result");
  }

  /** The statement is closed with the connection. */
  ResultSet stream(String sql) throws SQLException {
    return connection.prepareStatement(sql).executeQuery();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
