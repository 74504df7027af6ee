package dev.warpfold.duckdb;

import dev.warpfold.Warpfold;
import dev.warpfold.WarpfoldException;
import dev.warpfold.query.NamedTable;
import dev.warpfold.query.ResultBatches;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The program behind {@code ./gradlew summarise}. */
@Command(
    name = "summarise",
    description = "Groups the rows of a Parquet or CSV file of any size, and prints the rounded"
        + " result as tab-separated text.",
    footer = "Example: summarise sales.csv --by shop --by day count sum:price mean:price")
public final class SummariseExample implements Callable<Integer> {
  private static final int MAX_PLACES = 18;
  private static final int BAR_WIDTH = 20;
  private static final long PROGRESS_NANOS = 500_000_000;

  @Spec
  private CommandSpec command;

  @Parameters(index = "0", paramLabel = "FILE", description = "The Parquet or CSV file.")
  private Path file;

  @Parameters(
      index = "1..*",
      paramLabel = "KIND:COLUMN",
      description = "The aggregations. The kinds are " + Summary.KINDS + ", or just count.")
  private List<String> requests = List.of();

  @Option(
      names = "--by",
      required = true,
      paramLabel = "COLUMN",
      description = "A key column; repeat it for more.")
  private List<String> keys;

  @Option(
      names = "--where",
      paramLabel = "CONDITION",
      description = "Keeps the rows that meet it, as in price>=10 or shop=north; repeat it for"
          + " more. The comparisons are = != < <= > >=.")
  private List<String> conditions = List.of();

  @Option(
      names = "--places",
      defaultValue = "2",
      description = "The decimal places to round to (default: ${DEFAULT-VALUE}).")
  private int places;

  @Mixin
  private CsvOptions csvOptions;

  @Option(names = {"-h", "--help"}, usageHelp = true, description = "Shows this help.")
  private boolean help;

  private long rowsRead;
  private long shownAt;

  private SummariseExample() {}

  /** Runs the example; {@code --help} lists the arguments. */
  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    // A column's name may start with @.
    return new CommandLine(new SummariseExample()).setExpandAtFiles(false);
  }

  @Override
  public Integer call() {
    try {
      checkArguments();
      run();
      return ExitCode.OK;
    } catch (IllegalArgumentException e) {
      report("%s", e.getMessage());
      return ExitCode.USAGE;
    } catch (WarpfoldException | ArithmeticException | IOException | UncheckedIOException
        | SQLException e) {
      report("Cannot summarise %s: %s", file, e.getMessage());
      return ExitCode.SOFTWARE;
    }
  }

  private void checkArguments() {
    if (places < 0 || places > MAX_PLACES) {
      throw new IllegalArgumentException("--places is " + places + "; use 0 to " + MAX_PLACES);
    }
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw new IllegalArgumentException(file.toAbsolutePath() + " is not a file that can be read");
    }
  }

  private void run() throws IOException, SQLException {
    boolean isParquet = DataFile.isParquet(file);
    try (Database database = isParquet ? null : new Database();
        DataFile data =
            isParquet ? new ParquetFile(file) : new CsvFile(file, database, csvOptions)) {
      Summary summary = new Summary(data, keys, requests, conditions, places);
      report("Backend: %s", Warpfold.describe());
      print(summary);
    } finally {
      command.commandLine().getOut().flush();
    }
  }

  private void print(Summary summary) {
    long start = System.nanoTime();
    shownAt = start - PROGRESS_NANOS;
    try (ResultBatches groups = summary.query().withProgress(this::showProgress).batches()) {
      // The whole file has been read by now, so nothing is printed of one that is damaged.
      NamedTable next = groups.next();
      report("Read %,d rows in %.1f s", rowsRead, (System.nanoTime() - start) / 1e9);
      printLine(Stream.concat(keys.stream(), requests.stream()));
      for (; next != null; next = groups.next()) {
        try (NamedTable batch = next) {
          batch.rows().forEach(row -> printLine(summary.cells(row).map(SummariseExample::text)));
        }
      }
    }
  }

  /** Whole lines, because Gradle holds back a line until it ends. */
  private void showProgress(long rows, long total) {
    int marks = total > 0 ? (int) (BAR_WIDTH * rows / total) : 0;
    if (total > 0 && marks > BAR_WIDTH * rowsRead / total) {
      report("[%-" + BAR_WIDTH + "s] %,d rows (%d%%)", "#".repeat(marks), rows, 100 * rows / total);
    } else if (total < 0 && rows > 0 && System.nanoTime() - shownAt >= PROGRESS_NANOS) {
      shownAt = System.nanoTime();
      report("%,15d rows", rows);
    }
    rowsRead = rows;
  }

  private static String text(Object value) {
    if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    } else if (value instanceof Number number && Double.isFinite(number.doubleValue())) {
      return new BigDecimal(value.toString()).toPlainString();
    }
    return value == null ? "" : value.toString();
  }

  private void printLine(Stream<String> cells) {
    PrintWriter out = command.commandLine().getOut();
    out.print(cells
        .map(cell -> cell.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n"))
        .collect(Collectors.joining("\t", "", System.lineSeparator())));
  }

  private void report(String format, Object... arguments) {
    command.commandLine().getErr().format(Locale.ROOT, format + "%n", arguments).flush();
  }
}
