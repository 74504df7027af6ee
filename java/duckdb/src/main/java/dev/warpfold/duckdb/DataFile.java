package dev.warpfold.duckdb;

import dev.warpfold.arrow.ArrowImport;
import dev.warpfold.arrow.TableReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBResultSet;

/** A Parquet or CSV file, which DuckDB reads and hands over as an Arrow stream. */
abstract class DataFile {
  private static final int BATCH_ROWS = 1 << 20;
  private static final byte[] PARQUET_MAGIC = "PAR1".getBytes(StandardCharsets.US_ASCII);

  /** What an aggregation does with a column's values. */
  enum Use { COUNTING, COMPARING, ARITHMETIC }

  /** An expression over the file's columns, with DuckDB's name for its type. */
  record Values(String sql, String type) {
    boolean isInteger() {
      return type.matches("U?(TINYINT|SMALLINT|INTEGER|BIGINT)");
    }

    boolean isDecimal() {
      return type.matches("DECIMAL\\(.*\\)|HUGEINT");
    }
  }

  final Path path;
  final Database database;

  DataFile(Path path, Database database) throws SQLException {
    this.path = path;
    this.database = database;
    // DuckDB takes a path for a glob, and a relative one perhaps for a URL.
    database.set("path", path.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]"));
  }

  static DataFile open(Path path, Database database, CsvOptions options)
      throws IOException, SQLException {
    try (InputStream in = Files.newInputStream(path)) {
      return Arrays.equals(PARQUET_MAGIC, in.readNBytes(PARQUET_MAGIC.length))
          ? new ParquetFile(path, database)
          : new CsvFile(path, database, options);
    }
  }

  abstract List<String> names();

  /** The expressions to group by for a key column. The last is shown; any other only sorts. */
  abstract List<String> key(String name);

  /** Refuses a column whose values could be misread for this use. */
  abstract Values values(String name, Use use) throws SQLException;

  /** Empty if only reading the file would tell. */
  abstract OptionalLong rows() throws SQLException;

  /** What follows FROM in a query of the rows. */
  abstract String source();

  /** What to try when a column is not found. */
  String hint() {
    return "";
  }

  final int indexOf(String name) {
    if (!names().contains(name)) {
      throw new IllegalArgumentException(path + " has no column \"" + name + "\". The file has: "
          + String.join(", ", names()) + hint());
    }
    return names().indexOf(name);
  }

  final TableReader read(List<String> expressions, BufferAllocator allocator) throws SQLException {
    DuckDBResultSet rows = (DuckDBResultSet)
        database.stream("SELECT " + String.join(", ", expressions) + " FROM " + source());
    return ArrowImport.stream((ArrowReader) rows.arrowExportStream(allocator, BATCH_ROWS));
  }
}
