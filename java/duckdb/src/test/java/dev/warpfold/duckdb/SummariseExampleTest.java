package dev.warpfold.duckdb;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.Warpfold;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SummariseExampleTest {
  @TempDir Path folder;

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  private int run(Path file, String... arguments) {
    long live = Warpfold.liveBytes();
    out.getBuffer().setLength(0);
    err.getBuffer().setLength(0);
    int status = SummariseExample.commandLine()
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(err))
        .execute(Stream.concat(Stream.of("" + file), Stream.of(arguments)).toArray(String[]::new));
    assertEquals(live, Warpfold.liveBytes());
    return status;
  }

  private void assertPrints(List<String> lines, Path file, String... arguments) {
    assertEquals(0, run(file, arguments), err::toString);
    assertEquals(lines, out.toString().replace('\t', '|').lines().toList());
  }

  private void assertFails(int status, String message, Path file, String... arguments) {
    assertEquals(status, run(file, arguments), err::toString);
    assertTrue(err.toString().contains(message), err::toString);
  }

  private Path parquet(String query) throws Exception {
    Path file = folder.resolve("data");
    try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = duckDb.createStatement()) {
      statement.execute("COPY (" + query + ") TO '" + file + "' (FORMAT parquet)");
    }
    return file;
  }

  private Path sales() throws Exception {
    return Files.writeString(folder.resolve("sales.csv"), """
        shop,day,price,items
        b,2024-02-29,1.005,9000000000000000000
        a,2024-03-01,2.5,1
        b,2024-02-29,,9000000000000000000
        ,2024-03-01,4,
        """);
  }

  @Test
  void summarisesCsv() throws Exception {
    assertPrints(
        List.of("shop|day|count|count:price|mean:price|sum:items",
            "a|2024-03-01|1|1|2.5|1",
            "b|2024-02-29|2|1|1.01|18000000000000000000",
            "|2024-03-01|1|1|4.0|"),
        sales(), "--by", "shop", "--by", "day", "count", "count:price", "mean:price", "sum:items");
  }

  @Test
  void summarisesParquetInSeveralBatchesAndShowsProgress() throws Exception {
    Path file = parquet("SELECT i % 2 = 1 AS odd, (i % 4 * 0.01)::DECIMAL(4, 2) AS cents,"
        + " (i % 4 + 250)::UTINYINT AS small FROM range(2200000) t(i)");
    assertPrints(
        List.of("odd|sum:cents|max:small|median:small|nunique:cents|stddev:small",
            "false|11000.00|252|251.0|2|1.0",
            "true|22000.00|253|252.0|2|1.0"),
        file, "--by", "odd", "sum:cents", "max:small", "median:small", "nunique:cents",
        "stddev:small");
    String progress = err.toString();
    assertTrue(progress.matches("(?s).* rows \\(\\d\\d%\\).*Read 2,200,000 rows.*"), progress);
  }

  @Test
  void theMeanOfDecimalsIsRoundedRatherThanCut() throws Exception {
    assertPrints(List.of("k|mean:v", "1|0.02"),
        parquet("SELECT 1 AS k, unnest([0.01, 0.02]) AS v"), "--by", "k", "mean:v");
  }

  @Test
  void noRowsGiveOnlyTheHeadings() throws Exception {
    assertPrints(List.of("k|count"), parquet("SELECT 1 AS k LIMIT 0"), "--by", "k", "count");
  }

  @Test
  void namesAreNeverTakenForSqlOrPatterns() throws Exception {
    Files.writeString(folder.resolve("it's 1.csv"), "other\n1\n");
    Path file =
        Files.writeString(folder.resolve("it's [1].csv"), "\"a\"\", 1 --\",@b:c\nx\ty,2\nz,3\n");
    assertPrints(List.of("a\", 1 --|sum:@b:c", "x\\ty|2", "z|3"),
        file, "--by", "a\", 1 --", "sum:@b:c");
  }

  @Test
  void mistakesAreExplained() throws Exception {
    Path sales = sales();
    assertFails(2, "\"Shop\". The file has: shop, day, price, items", sales, "--by", "Shop");
    assertFails(2, "The file has: shop", sales, "--by", "shop", "sum:cost");
    assertFails(2, "Use one of: sum, mean", sales, "--by", "shop", "total:price");
    assertFails(2, "needs a column", sales, "--by", "shop", "sum");
    assertFails(2, "--places is -1", sales, "--by", "shop", "--places=-1");
    assertFails(2, "not a file", folder.resolve("absent"), "--by", "shop");
    assertFails(1, "STRING", sales, "--by", "day", "sum:shop");
    assertFails(1, "Cannot summarise", Files.writeString(sales, "PAR1 and no more"), "--by", "a");
  }

  /** DuckDB guesses the types from the first rows, and fails when a later one disagrees. */
  @Test
  void aFailureHalfWayIsNotTakenForTheEnd() throws Exception {
    Path file = Files.writeString(folder.resolve("k.csv"), "k\n" + "1\n".repeat(3_000_000) + "x");
    assertFails(1, "Cannot summarise", file, "--by", "k", "count");
    assertEquals("", out.toString());
  }
}
