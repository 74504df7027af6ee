package dev.warpfold.duckdb;

import dev.warpfold.arrow.ArrowImport;
import dev.warpfold.arrow.TableReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.Properties;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBDriver;
import org.duckdb.DuckDBResultSet;

/** A Parquet or CSV file, which DuckDB reads and hands over as an Arrow stream. */
final class DataFile implements AutoCloseable {
  private static final int BATCH_ROWS = 1 << 20;
  private static final byte[] PARQUET_MAGIC = "PAR1".getBytes(StandardCharsets.US_ASCII);

  /** A column of the file, with DuckDB's name for its type. */
  record Column(String name, String type, int scale) {
    String sql() {
      return '"' + name.replace("\"", "\"\"") + '"';
    }

    boolean isInteger() {
      return type.matches("U?(TINYINT|SMALLINT|INTEGER|BIGINT)");
    }

    boolean isDecimal() {
      return type.matches("DECIMAL\\(.*\\)");
    }
  }

  private final String pattern;
  private final boolean isParquet;
  private final Connection connection;

  DataFile(Path file) throws IOException, SQLException {
    try (InputStream in = Files.newInputStream(file)) {
      isParquet = Arrays.equals(PARQUET_MAGIC, in.readNBytes(PARQUET_MAGIC.length));
    }
    // DuckDB takes a path for a glob, and a relative one perhaps for a URL.
    pattern = file.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]");
    Properties settings = new Properties();
    settings.setProperty(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    settings.setProperty("autoinstall_known_extensions", "false");
    connection = DriverManager.getConnection("jdbc:duckdb:", settings);
  }

  List<Column> columns() throws SQLException {
    try (ResultSet none = select("*", " LIMIT 0")) {
      ResultSetMetaData about = none.getMetaData();
      List<Column> columns = new ArrayList<>();
      for (int i = 1; i <= about.getColumnCount(); i++) {
        columns.add(
            new Column(about.getColumnLabel(i), about.getColumnTypeName(i), about.getScale(i)));
      }
      return columns;
    }
  }

  /** Only Parquet tells without being read. */
  OptionalLong rows() throws SQLException {
    if (!isParquet) {
      return OptionalLong.empty();
    }
    try (ResultSet count = select("count(*)", "")) {
      count.next();
      return OptionalLong.of(count.getLong(1));
    }
  }

  /** Each expression is made of {@link Column#sql} and constants. */
  TableReader read(List<String> expressions, BufferAllocator allocator) throws SQLException {
    DuckDBResultSet rows = (DuckDBResultSet) select(String.join(", ", expressions), "");
    return ArrowImport.stream((ArrowReader) rows.arrowExportStream(allocator, BATCH_ROWS));
  }

  /** The statement is closed with the connection. */
  private ResultSet select(String expressions, String rest) throws SQLException {
    String source = isParquet ? " FROM read_parquet(?)" : " FROM read_csv(?)";
    PreparedStatement query = connection.prepareStatement("SELECT " + expressions + source + rest);
    query.setString(1, pattern);
    return query.executeQuery();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
