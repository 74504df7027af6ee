package dev.warpfold.duckdb;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.Warpfold;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
      // So many row groups that all the threads together cannot take a long file at once.
      String options = "(FORMAT parquet, ROW_GROUP_SIZE 2048)";
      statement.execute("COPY (" + query + ") TO '" + file + "' " + options);
    }
    return file;
  }

  private Path csv(String text) throws Exception {
    return Files.writeString(folder.resolve("data.csv"), text);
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
  void conditionsAreReadAsTheirColumnsTypes() throws Exception {
    Path sales = sales();
    assertPrints(List.of("shop|count", "a|1", "|1"),
        sales, "--by", "shop", "count", "--where", "day>2024-02-29");
    assertPrints(List.of("shop|count", "b|1"),
        sales, "--by", "shop", "count", "--where", "price <= 2.5", "--where", "shop!=a");
    assertPrints(List.of("k|sum:v", "1|0.30"), parquet("SELECT 1 AS k, unnest([0.10, 0.20, 9]) v"),
        "--by", "k", "sum:v", "--where", "v<0.205");
    assertFails(2, "needs a column, one of", sales, "--by", "shop", "--where", "price");
    assertFails(2, "DATE with \"May\"", sales, "--by", "shop", "--where", "day=May");
  }

  @Test
  void theMeanOfDecimalsIsRoundedOnce() throws Exception {
    assertPrints(List.of("k|mean:v", "1|0.01"),
        parquet("SELECT 1 AS k, unnest([0.014, 0.015]) AS v"), "--by", "k", "mean:v");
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
    assertFails(2, "column \"shop\" has \"b\" in data row 1", sales, "--by", "day", "sum:shop");
    assertFails(1, "Cannot summarise", Files.writeString(sales, "PAR1 and no more"), "--by", "a");
  }

  @Test
  void aFailureHalfWayIsNotTakenForTheEnd() throws Exception {
    Path file = parquet("SELECT hash(i) AS k FROM range(3000000) t(i)");
    byte[] bytes = Files.readAllBytes(file);
    Arrays.fill(bytes, bytes.length * 3 / 4, bytes.length * 7 / 8, (byte) 0xFF);
    assertFails(1, "Cannot summarise", Files.write(file, bytes), "--by", "k", "count");
    assertEquals("", out.toString());
  }

  @Test
  void typesComeFromTheWholeFile() throws Exception {
    assertPrints(List.of("k|sum:v", "a|30000.75"),
        csv("k,v\n" + "a,1\n".repeat(30_000) + "a,0.75\n"), "--by", "k", "sum:v");
    assertPrints(List.of("k|sum:big|max:padded|sum:none", "a|100000000000000000001|10|"),
        csv("k,big,padded,none\na,99999999999999999999,009,\na,2,010,\n"),
        "--by", "k", "sum:big", "max:padded", "sum:none");
  }

  @Test
  void keysStayAsWrittenAndSortByValue() throws Exception {
    assertPrints(List.of("k|sum:k", "1.1|1.1", "1.10|1.1", "9|18.0", "10|10.0"),
        csv("k\n10\n1.10\n9\n1.1\n9\n"), "--by", "k", "sum:k");
    assertPrints(List.of("k|count", "#1|1", "'a'|1", "a|1"),
        csv("k,v\n#1,1\n'a',2\na,3\n"), "--by", "k", "count");
  }

  @Test
  void aStrayValueIsNamed() throws Exception {
    Path file = csv("k,v,word\na,8,x\na,N/A,y\na,20,x\n");
    for (String request : List.of("max:v", "sum:v", "count:v")) {
      assertFails(2, "data.csv: column \"v\" has \"N/A\" in data row 2",
          file, "--by", "k", request);
    }
    assertPrints(List.of("k|max:v|count:v|max:word", "a|20|2|y"),
        file, "--by", "k", "max:v", "count:v", "max:word", "--null", "N/A");
    assertPrints(List.of("k|max:v", "a|N/A"), file, "--by", "k", "max:v", "--text", "v");
  }

  @Test
  void aDateThatDoesNotStartWithItsYearNeedsAFormat() throws Exception {
    Path file = csv("k,day,iso\na,03/04/2025,2025-01-02\na,04/03/2025,2025-02-01\n");
    assertFails(2, "column \"day\" has \"03/04/2025\" in data row 1", file, "--by", "k", "max:day");
    assertPrints(List.of("k|max:iso", "a|2025-02-01"), file, "--by", "k", "max:iso");
    assertPrints(List.of("k|min:day", "a|2025-03-04"),
        file, "--by", "k", "min:day", "--date-format", "%d/%m/%Y");
    assertPrints(List.of("day|count", "04/03/2025|1", "03/04/2025|1"),
        file, "--by", "day", "count", "--date-format", "%d/%m/%Y");
    file = csv("k,at\na,03-04-25 10:30\na,04-03-25 11:00\n");
    assertFails(2, "--date-format", file, "--by", "k", "max:at");
    assertPrints(List.of("k|max:at", "a|2025-04-03T11:00"),
        file, "--by", "k", "max:at", "--date-format", "%m-%d-%y %H:%M");
  }

  @Test
  void aFormatThatDoesNotSuitTheDatesIsNotBentToThem() throws Exception {
    String[] latest = {"--by", "k", "max:day", "--date-format", "%d/%m/%Y"};
    assertFails(2, "\"03/04/25\" in data row 1", csv("k,day\na,03/04/25\na,04/03/25\n"), latest);
    assertPrints(List.of("k|max:day", "a|2025-03-06T10:00"),
        csv("k,day\na,2025-03-06 10:00:00\na,05/03/2025\n"), latest);
    assertPrints(List.of("k|max:day|max:n", "a|2025-04-13|7"),
        csv("k,day,n\na,13042025,7\na,14032024,5\n"),
        "--by", "k", "max:day", "max:n", "--date-format", "%d%m%Y");
  }

  @Test
  void aMarkThatTheOptionsDoNotExplainIsNamed() throws Exception {
    Path file = csv("k;v\na;1.234\na;2.500\na;900\n");
    assertFails(2, "\"1.234\" in data row 1", file, "--by", "k", "sum:v", "--decimal", ",");
    assertPrints(List.of("k|count|median:v", "a|3|1234.0"),
        file, "--by", "k", "count", "median:v", "--decimal", ",", "--thousands", ".");
    assertFails(2, "\"1,5\" in data row 2", csv("k;v\na;1,234\na;1,5\n"),
        "--by", "k", "sum:v", "--thousands", ",");
  }

  @Test
  void aKeyIsNeverAMissingValue() throws Exception {
    assertPrints(List.of("k|sum:v", "NA|2", "ZA|"),
        csv("k,v\nNA,2\nZA,NA\n"), "--by", "k", "sum:v", "--null", "NA");
  }

  @Test
  void rowsAreNotTakenForATitle() throws Exception {
    Path file = csv("k,v\na,1\nb,2\nk,v,w\na,5,6\na,7,8\na,7,8\n");
    assertFails(2, "line 4 has another number of fields", file, "--by", "k", "sum:v");
    assertPrints(List.of("k|sum:v", "a|19"), file, "--by", "k", "sum:v", "--skip", "3");
  }

  @ParameterizedTest
  @ValueSource(strings = {
    "k;v\na;8\nb;1.5\na;20\n",
    "k\tv\r\na\t8\r\nb\t1.5\r\na\t20",
    "\uFEFFk,v\na,8\nb,1.5\na,20\n",
    "Sales in 2025\n\nk,v\na,8\nb,1.5\na,20\n",
    "k,v\na,8\n\n,\nb,1.5\na,20\n,\n"
  })
  void otherLayoutsGiveTheSameResult(String text) throws Exception {
    assertPrints(List.of("k|count|max:v", "a|2|20.0", "b|1|1.5"),
        csv(text), "--by", "k", "count", "max:v");
  }

  @Test
  void whatAFileCannotSayIsAskedFor() throws Exception {
    List<String> result = List.of("k|max:v", "ä|1020.5");
    Path file = csv("k;v\nä;8,25\nä;1.020,5\n");
    assertFails(2, "column \"v\" has \"8,25\"", file, "--by", "k", "max:v");
    assertPrints(result, file, "--by", "k", "max:v", "--decimal", ",", "--thousands", ".");

    file = csv("Sales,\nk,v\nä,1020.5\n");
    assertFails(2, "data.csv has no column \"k\"", file, "--by", "k", "max:v");
    assertPrints(result, file, "--by", "k", "max:v", "--skip", "1");

    assertFails(2, "as many fields in every row", csv("k,v\na,1\nb,2,3\nc,4\n"), "--by", "k");
    assertFails(1, "one kind of line end", csv("k,v\na,1\r\nb,2\nc,4\r\n"), "--by", "k");

    Files.writeString(file, "k,v\nä,1020.5\n", StandardCharsets.ISO_8859_1);
    assertFails(1, "not utf-8", file, "--by", "k", "max:v");
    assertPrints(result, file, "--by", "k", "max:v", "--encoding", "latin-1");
  }
}
