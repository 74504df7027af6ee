package dev.warpfold.examples;

import dev.warpfold.Table;
import dev.warpfold.Warpfold;
import dev.warpfold.WarpfoldException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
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
    description = "Generates TPC-H's lineitem table and runs query 1 on it with warpfold.")
public final class PricingSummaryExample implements Callable<Integer> {
  /** Below this the generator has too few suppliers; above the other, a column too many rows. */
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
    } catch (WarpfoldException e) {
      command.commandLine().getErr().println(e.getMessage());
      return ExitCode.SOFTWARE;
    }
  }

  private void run() {
    print("Backend: %s%n", Warpfold.describe());
    print("Generating lineitem at scale %s%n", scale);
    try (Table items = LineItems.generate(scale, this::showProgress)) {
      print("%n");
      long start = System.nanoTime();
      List<List<String>> rows = PricingSummary.of(items);
      long afterFirst = System.nanoTime();
      PricingSummary.of(items);
      long afterSecond = System.nanoTime();

      printTable(rows);
      print("%nSummarised %,d rows on the %s in %.1f ms (the first run, warming up, in %.1f ms).%n",
          items.getRowCount(),
          Warpfold.backend(),
          (afterSecond - afterFirst) / 1e6,
          (afterFirst - start) / 1e6);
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

  private void printTable(List<List<String>> rows) {
    List<List<String>> lines = new ArrayList<>(rows);
    lines.add(0, PricingSummary.HEADINGS);
    StringJoiner format = new StringJoiner("  ", "", "%n");
    for (int index = 0; index < PricingSummary.HEADINGS.size(); index++) {
      int column = index;
      int width = lines.stream().mapToInt(line -> line.get(column).length()).max().orElseThrow();
      format.add("%" + width + "s");
    }
    lines.forEach(line -> print(format.toString(), line.toArray()));
  }

  private void print(String format, Object... arguments) {
    PrintWriter out = command.commandLine().getOut();
    out.format(Locale.ROOT, format, arguments).flush();
  }
}
