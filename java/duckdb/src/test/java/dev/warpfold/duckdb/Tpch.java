package dev.warpfold.duckdb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.warpfold.query.NamedTable;
import dev.warpfold.query.Query;
import io.trino.tpch.CustomerGenerator;
import io.trino.tpch.Distributions;
import io.trino.tpch.LineItemGenerator;
import io.trino.tpch.NationGenerator;
import io.trino.tpch.OrderGenerator;
import io.trino.tpch.PartGenerator;
import io.trino.tpch.PartSupplierGenerator;
import io.trino.tpch.RegionGenerator;
import io.trino.tpch.SupplierGenerator;
import io.trino.tpch.TextPool;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Date;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** TPC-H's tables as Parquet files, which both engines read, and its queries in SQL. */
final class Tpch {
  static final int QUERIES = 22;

  /** The standard's is 300 MB, and takes seconds to make. */
  private static final int TEXT_BYTES = 4 << 20;

  private Tpch() {}

  /** Writes the files that the folder lacks, and gives DuckDB a view of each. */
  static void open(DuckDb duckDb, Path folder, double scale, int rowGroupRows)
      throws IOException, SQLException {
    Distributions words = Distributions.getDefaultDistributions();
    TextPool text = new TextPool(TEXT_BYTES, words);
    Map<String, Iterable<? extends TpchEntity>> tables = Map.of(
        "customer", new CustomerGenerator(scale, 1, 1, words, text),
        "lineitem", new LineItemGenerator(scale, 1, 1, words, text),
        "nation", new NationGenerator(words, text),
        "orders", new OrderGenerator(scale, 1, 1, words, text),
        "part", new PartGenerator(scale, 1, 1, words, text),
        "partsupp", new PartSupplierGenerator(scale, 1, 1, text),
        "region", new RegionGenerator(words, text),
        "supplier", new SupplierGenerator(scale, 1, 1, words, text));
    for (String name : tables.keySet()) {
      Path file = folder.resolve(name + ".parquet");
      if (!Files.exists(file)) {
        write(duckDb, name, tables.get(name), file, rowGroupRows);
      }
      duckDb.execute("CREATE VIEW " + name + " AS FROM '" + file + "'");
    }
  }

  private static void write(
      DuckDb duckDb, String name, Iterable<? extends TpchEntity> rows, Path file, int rowGroupRows)
      throws IOException, SQLException {
    Path lines = file.resolveSibling(name + ".tbl");
    try (Writer out = Files.newBufferedWriter(lines)) {
      for (TpchEntity row : rows) {
        // Each ends in a separator.
        String line = row.toLine();
        out.append(line, 0, line.length() - 1).append('\n');
      }
    }
    String columns = TpchTable.getTable(name).getColumns().stream()
        .map(column -> column.getColumnName() + ": '" + sqlType(column) + "'")
        .collect(Collectors.joining(", "));
    duckDb.execute(("COPY (FROM read_csv('%s', delim = '|', header = false, auto_detect = false,"
        + " columns = {%s})) TO '%s' (ROW_GROUP_SIZE %d)")
        .formatted(lines, columns, file, rowGroupRows));
    Files.delete(lines);
  }

  private static String sqlType(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> "BIGINT";
      case DOUBLE -> "DECIMAL(12, 2)";
      default -> column.getType().getBase().name();
    };
  }

  /** The generator's text, less what only Trino can read. */
  static String sql(int number) throws IOException {
    String name = "/io/trino/tpch/queries/q" + number + ".sql";
    try (InputStream in = TpchEntity.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8)
          .replaceAll("(?s)CREATE OR REPLACE VIEW revenue AS(.*?);", "WITH revenue AS ($1)")
          .replaceAll("decimal '([0-9.]+)'", "$1")
          .replaceAll("date\\(('[0-9-]+')\\)", "DATE $1");
    }
  }

  /** Returns the rows. Where DuckDB has a double, a decimal may be rounded from it. */
  static int assertGives(List<List<Object>> columns, Query query, String where) {
    try (NamedTable result = query.collect()) {
      List<List<Object>> rows = result.rows();
      assertEquals(columns.size(), result.schema().size(), where);
      assertEquals(columns.get(0).size(), rows.size(), where);
      for (int row = 0; row < rows.size(); row++) {
        for (int i = 0; i < columns.size(); i++) {
          assertSame(columns.get(i).get(row), rows.get(row).get(i),
              where + ", row " + row + ", column " + i);
        }
      }
      return rows.size();
    }
  }

  private static void assertSame(Object expected, Object actual, String where) {
    if (expected instanceof Double wanted && actual instanceof BigDecimal got) {
      assertEquals(wanted, got.doubleValue(), got.ulp().doubleValue() + 1e-12 * wanted, where);
    } else {
      DuckDb.assertSame(expected instanceof Date day ? day.toLocalDate() : expected, actual, where);
    }
  }
}
