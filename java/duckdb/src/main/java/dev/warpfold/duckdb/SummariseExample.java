package dev.warpfold.duckdb;

import dev.warpfold.ColumnVector;
import dev.warpfold.DType;
import dev.warpfold.StreamingGroupBy;
import dev.warpfold.Table;
import dev.warpfold.Warpfold;
import dev.warpfold.WarpfoldException;
import dev.warpfold.arrow.ArrowExport;
import dev.warpfold.arrow.TableReader;
import dev.warpfold.duckdb.Summary.Form;
import dev.warpfold.duckdb.Summary.Output;
import java.io.IOException;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.UInt8Vector;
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
      names = "--places",
      defaultValue = "2",
      description = "The decimal places to round to (default: ${DEFAULT-VALUE}).")
  private int places;

  @Mixin
  private CsvOptions csvOptions;

  @Option(names = {"-h", "--help"}, usageHelp = true, description = "Shows this help.")
  private boolean help;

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
    } catch (WarpfoldException | ArithmeticException | IOException | SQLException e) {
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
    try (BufferAllocator allocator = new RootAllocator();
        Database database = new Database()) {
      DataFile data = DataFile.open(file, database, csvOptions);
      Summary summary = new Summary(data, keys, requests);
      OptionalLong total = data.rows();
      report("Backend: %s", Warpfold.describe());
      try (StreamingGroupBy groups = summary.start();
          TableReader batches = data.read(summary.inputs(), allocator)) {
        addAll(batches, groups, total);
        printLine(Stream.concat(keys.stream(), requests.stream()));
        if (groups.getRowCount() > 0) {
          printGroups(groups.finishInBatches(), summary.outputs(), allocator);
        }
      }
    } finally {
      command.commandLine().getOut().flush();
    }
  }

  private void addAll(TableReader batches, StreamingGroupBy groups, OptionalLong total)
      throws IOException {
    long start = System.nanoTime();
    long shown = start - PROGRESS_NANOS;
    while (true) {
      try (Table batch = batches.next()) {
        if (batch == null) {
          break;
        }
        groups.add(batch);
      }
      if (System.nanoTime() - shown >= PROGRESS_NANOS) {
        shown = System.nanoTime();
        long rows = groups.getRowCount();
        report("%,15d rows%s", rows,
            total.orElse(0) > 0 ? " (" + 100 * rows / total.getAsLong() + "%)" : "");
      }
    }
    report("Read %,d rows in %.1f s", groups.getRowCount(), (System.nanoTime() - start) / 1e9);
  }

  private void printGroups(
      Iterator<Table> result, List<Output> outputs, BufferAllocator allocator) {
    while (result.hasNext()) {
      List<FieldVector> vectors = new ArrayList<>();
      try (Table batch = result.next()) {
        for (int i = 0; i < batch.getNumberOfColumns(); i++) {
          boolean isRounded = outputs.contains(new Output(i, Form.ROUNDED));
          try (ColumnVector shown = rounded(batch.getColumn(i), isRounded)) {
            vectors.add(ArrowExport.vector(allocator, shown, ""));
          }
        }
        for (int row = 0; row < batch.getRowCount(); row++) {
          int at = row;
          printLine(outputs.stream().map(output -> text(vectors, output, at)));
        }
      } finally {
        vectors.forEach(FieldVector::close);
      }
    }
  }

  private ColumnVector rounded(ColumnVector column, boolean isRounded) {
    DType type = column.getType();
    boolean isFloat = type.equals(DType.FLOAT32) || type.equals(DType.FLOAT64);
    boolean hasMoreDigits = isFloat || type.isDecimalType() && -type.getScale() > places;
    return isRounded && hasMoreDigits ? column.round(places) : column.incRefCount();
  }

  private String text(List<FieldVector> vectors, Output output, int row) {
    FieldVector vector = vectors.get(output.column());
    if (vector.isNull(row)) {
      return "";
    }
    if (output.form() == Form.DIVIDED_BY_NEXT) {
      BigDecimal count = BigDecimal.valueOf((Long) vectors.get(output.column() + 1).getObject(row));
      BigDecimal sum = (BigDecimal) vector.getObject(row);
      return sum.divide(count, places, RoundingMode.HALF_UP).toPlainString();
    }
    if (vector instanceof DateDayVector days) {
      return LocalDate.ofEpochDay(days.get(row)).toString();
    }
    if (vector instanceof BaseIntVector integers) {
      long value = integers.getValueAsLong(row);
      return vector instanceof UInt8Vector ? Long.toUnsignedString(value) : Long.toString(value);
    }
    Object value = vector.getObject(row);
    boolean isFinite = value instanceof Number number && Double.isFinite(number.doubleValue());
    return isFinite ? new BigDecimal(value.toString()).toPlainString() : value.toString();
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
