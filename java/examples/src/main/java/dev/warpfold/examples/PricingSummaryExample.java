package dev.warpfold.examples;

import dev.warpfold.Warpfold;
import dev.warpfold.WarpfoldException;
import dev.warpfold.query.NamedTable;
import dev.warpfold.query.Query;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The program behind {@code ./gradlew run}. {@link PricingSummary} has the query itself. */
@Command(
    name = "pricing-summary",
    description = "Writes TPC-H's lineitem table as Parquet, and runs query 1 on it with warpfold.")
public final class PricingSummaryExample implements Callable<Integer> {
  /** Below this the generator has too few suppliers; above the other, the file is tens of GB. */
  private static final double MIN_SCALE = 0.001;
  private static final double MAX_SCALE = 350;

  @Spec
  private CommandSpec command;

  @Option(
      names = "--scale",
      defaultValue = "0.1",
      description = "The scale factor; 1 is six million rows (default: ${DEFAULT-VALUE}).")
  private double scale;

  @Option(names = {"-h", "--help"}, usageHelp = true, description = "Shows this help.")
  private boolean help;

  private int tenthsShown;

  private PricingSummaryExample() {}

  /** Runs the example; {@code --help} lists the arguments. */
  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return new CommandLine(new PricingSummaryExample());
  }

  @Override
  public Integer call() {
    if (!(scale >= MIN_SCALE && scale <= MAX_SCALE)) {
      throw new ParameterException(
          command.commandLine(), "--scale is " + scale + "; use " + MIN_SCALE + " to " + MAX_SCALE);
    }
    try {
      run();
      return ExitCode.OK;
    } catch (WarpfoldException | IOException e) {
      command.commandLine().getErr().println(e.getMessage());
      return ExitCode.SOFTWARE;
    }
  }

  private void run() throws IOException {
    print("Backend: %s%n", Warpfold.describe());
    Path folder = Files.createTempDirectory("warpfold-example");
    Path file = folder.resolve("lineitem.parquet");
    try {
      print("Writing lineitem at scale %s to %s%n", scale, file);
      long rows = LineItems.write(scale, file, this::showProgress);
      Query report = PricingSummary.of(file);
      long start = System.nanoTime();
      report.collect().close();
      long afterFirst = System.nanoTime();
      try (NamedTable answer = report.collect()) {
        long afterSecond = System.nanoTime();
        print("%n%s%n%nRead and summarised %,d rows on the %s in %.1f ms"
                + " (the first run, warming up, in %.1f ms).%n",
            answer,
            rows,
            Warpfold.backend(),
            (afterSecond - afterFirst) / 1e6,
            (afterFirst - start) / 1e6);
      }
    } finally {
      Files.deleteIfExists(file);
      Files.delete(folder);
    }
  }

  private void showProgress(double fraction) {
    int tenths = (int) (fraction * 10);
    if (tenths > tenthsShown) {
      tenthsShown = tenths;
      // Whole lines, because Gradle holds back a line until it ends.
      print("%5d%%%n", tenths * 10);
    }
  }

  private void print(String format, Object... arguments) {
    PrintWriter out = command.commandLine().getOut();
    out.format(Locale.ROOT, format, arguments).flush();
  }
}
