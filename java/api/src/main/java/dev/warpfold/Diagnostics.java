package dev.warpfold;

import java.util.Arrays;
import java.util.Objects;

/** What {@code java -jar warpfold.jar} runs: a report on this machine, then a self-test. */
final class Diagnostics {
  private static final int ROWS = 300_000;
  private static final int GROUPS = 1_000;

  private Diagnostics() {}

  /** Exits with status 0 only if the backend starts and its answers are right. */
  public static void main(String[] args) {
    if (args.length > 0) {
      System.err.println("Usage: java [-Dwarpfold.backend=auto|gpu|cpu] -jar warpfold.jar");
      System.err.println("Reports what warpfold finds on this machine, and tests its answers.");
      System.exit(args[0].equals("--help") || args[0].equals("-h") ? 0 : 2);
    }
    try {
      report();
      selfTest();
      print("self-test", "passed");
    } catch (RuntimeException failure) {
      print("FAILED", Objects.toString(failure.getMessage(), failure.toString()));
      System.exit(1);
    }
  }

  private static void report() {
    String version = Diagnostics.class.getPackage().getImplementationVersion();
    print("warpfold", Objects.toString(version, "of unknown version"));
    print("Java", Runtime.version() + ", " + System.getProperty("java.vendor"));
    print("platform", LibraryLoader.platform() + ", system " + System.getProperty("os.version"));
    print("native library", "from " + NativeRuntime.librarySource());
    for (String line : NativeRuntime.survey().split("\n")) {
      int tab = line.indexOf('\t');
      print(line.substring(0, Math.max(tab, 0)), line.substring(tab + 1));
    }
    print("backend", Warpfold.describe());
  }

  private static void selfTest() {
    check("rounding", Diagnostics::rounding);
    check("string keys", Diagnostics::stringKeys);
    check("many rows", Diagnostics::manyRows);
    check("memory freed", () -> expect(0L, Warpfold.liveBytes()));
  }

  private static void check(String name, Runnable test) {
    long start = System.nanoTime();
    System.out.printf("%-16s", name);
    test.run();
    System.out.println("ok in " + (System.nanoTime() - start) / 1_000_000 + " ms");
  }

  private static void rounding() {
    try (ColumnVector values = ColumnVector.fromDoubles(1.005, -2.675, 0.004);
        ColumnVector rounded = values.round(2);
        HostColumnVector host = rounded.copyToHost()) {
      expect("[1.01, -2.68, 0.0]", Arrays.toString(host.toDoubleArray()));
    }
  }

  private static void stringKeys() {
    try (Table table = new Table.TestBuilder().column("b", "a", "b").column(4L, 5L, null).build()) {
      expect("[5, 4]", Arrays.toString(sumsByKey(table)));
    }
  }

  private static void manyRows() {
    int[] keys = new int[ROWS];
    long[] values = new long[ROWS];
    long[] expected = new long[GROUPS];
    for (int row = 0; row < ROWS; row++) {
      keys[row] = row * 7 % GROUPS;
      values[row] = (long) row * row;
      expected[keys[row]] += values[row];
    }
    try (ColumnVector keyColumn = ColumnVector.fromInts(keys);
        ColumnVector valueColumn = ColumnVector.fromLongs(values);
        Table table = new Table(keyColumn, valueColumn)) {
      long[] sums = sumsByKey(table);
      expect(GROUPS, sums.length);
      for (int group = 0; group < GROUPS; group++) {
        expect(expected[group], sums[group]);
      }
    }
  }

  private static long[] sumsByKey(Table table) {
    GroupByOptions sorted = GroupByOptions.builder().withSortedOutput(true).build();
    try (Table sums = table.groupBy(sorted, 0).aggregate(GroupByAggregation.sum().onColumn(1));
        HostColumnVector host = sums.getColumn(1).copyToHost()) {
      return host.toLongArray();
    }
  }

  private static void expect(Object expected, Object found) {
    if (!expected.equals(found)) {
      throw new WarpfoldException("expected " + expected + " and got " + found);
    }
  }

  private static void print(String name, String value) {
    System.out.printf("%-16s%s%n", name, value);
  }
}
