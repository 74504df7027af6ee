package dev.warpfold.duckdb;

import dev.warpfold.query.Expr;
import dev.warpfold.query.Query;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;

/** A Parquet or CSV file, as the source of a query. */
abstract class DataFile implements AutoCloseable {
  private static final byte[] PARQUET_MAGIC = "PAR1".getBytes(StandardCharsets.US_ASCII);

  /** What is done with a column's values. */
  enum Use { COUNTING, COMPARING, ARITHMETIC }

  final Path path;

  DataFile(Path path) {
    this.path = path;
  }

  static boolean isParquet(Path path) throws IOException {
    try (InputStream in = Files.newInputStream(path)) {
      return Arrays.equals(PARQUET_MAGIC, in.readNBytes(PARQUET_MAGIC.length));
    }
  }

  abstract List<String> names();

  /** The expressions to group by for a key column. The last is shown; any other only sorts. */
  abstract List<Expr> key(String name);

  /** Refuses a column whose values could be misread for this use. */
  abstract Expr values(String name, Use use) throws SQLException;

  /** The rows, with all that the keys and values so far need. */
  abstract Query read() throws IOException, SQLException;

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

  @Override
  public void close() throws IOException {}
}
