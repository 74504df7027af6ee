package dev.warpfold.bench;

import dev.warpfold.Warpfold;
import dev.warpfold.bench.SumWorkload.Keys;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Times workloads as {@code warpfold-bench} does, so that the difference is the cost of Java. */
@Command(
    name = "java-bench",
    showDefaultValues = true,
    description = "Times reference workloads from Java, with the data and clock of warpfold-bench.")
public final class WorkloadBenchmark implements Callable<Integer> {
  private record Case(String name, IntFunction<Workload<?>> withRows) {}

  private static final List<Case> CASES = List.of(
      new Case("small/sum_sparse_100_rows_10k", rows -> new SumWorkload(Keys.SPARSE, 10_000)),
      new Case("round/float64_2_half_up", RoundWorkload::new),
      new Case("groupby/sum_dense_100", rows -> new SumWorkload(Keys.DENSE, rows)),
      new Case("groupby/sum_sparse_100", rows -> new SumWorkload(Keys.SPARSE, rows)),
      new Case("stream/upload", StreamWorkload::new));

  @Spec
  private CommandSpec command;

  @Parameters(description = "Runs only the cases whose name matches one of these expressions.")
  private List<Pattern> patterns = new ArrayList<>();

  @Option(names = "--rows", description = "The rows of every case but the small/ one.")
  private int rows = 100_000_000;

  @Option(names = "--repetitions", description = "The timed calls, whose median is reported.")
  private int repetitions = 7;

  @Option(names = "--warm-ups", description = "The calls before the timed ones.")
  private int warmUps = 2;

  @Option(names = "--output", description = "Writes the table to this file too.")
  private Path output;

  @Option(names = {"-h", "--help"}, usageHelp = true, description = "Shows this help.")
  private boolean help;

  private WorkloadBenchmark() {}

  /** Runs the benchmark; {@code --help} lists the arguments. */
  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return new CommandLine(new WorkloadBenchmark()).setOverwrittenOptionsAllowed(true);
  }

  @Override
  public Integer call() throws Exception {
    require(rows > 0 && repetitions > 0, "--rows and --repetitions must be at least 1");
    require(warmUps >= 0, "--warm-ups must not be negative");
    List<Case> selected = CASES.stream().filter(this::isSelected).toList();
    require(!selected.isEmpty(), "No case matches: " + CASES.stream().map(Case::name).toList());

    command.commandLine().getErr().println(Warpfold.describe());
    List<String> lines = new ArrayList<>();
    report(lines, "case\tmedian_ms\tmin_ms\tmax_ms");
    for (Case each : selected) {
      double[] times = sortedMilliseconds(each.withRows.apply(rows));
      double median = (times[(times.length - 1) / 2] + times[times.length / 2]) / 2;
      report(lines, String.format(Locale.ROOT,
          "%s\t%.4f\t%.4f\t%.4f", each.name, median, times[0], times[times.length - 1]));
    }
    if (output != null) {
      Files.createDirectories(output.toAbsolutePath().getParent());
      Files.write(output, lines);
    }
    return ExitCode.OK;
  }

  private <R extends AutoCloseable> double[] sortedMilliseconds(Workload<R> workload)
      throws Exception {
    try (workload) {
      R checked = workload.call();
      try {
        workload.check(checked);
      } finally {
        checked.close();
      }
      double[] times = new double[warmUps + repetitions];
      for (int i = 0; i < times.length; i++) {
        // A call returns only once the device has finished. Freeing the answer is not timed.
        long start = System.nanoTime();
        R answer = workload.call();
        times[i] = (System.nanoTime() - start) / 1e6;
        answer.close();
      }
      return Arrays.stream(times).skip(warmUps).sorted().toArray();
    }
  }

  private boolean isSelected(Case each) {
    return patterns.isEmpty() || patterns.stream().anyMatch(p -> p.matcher(each.name).find());
  }

  private void report(List<String> lines, String line) {
    command.commandLine().getOut().println(line);
    lines.add(line);
  }

  private void require(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(command.commandLine(), message);
    }
  }
}
