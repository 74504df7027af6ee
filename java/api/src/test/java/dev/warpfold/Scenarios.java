package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.Executable;

/** What a {@link ChildJvm} can run. A failed assertion ends it with a non-zero status. */
final class Scenarios {
  private Scenarios() {}

  /** Each argument names a method of this class. */
  public static void main(String[] names) throws ReflectiveOperationException {
    for (String name : names) {
      Scenarios.class.getDeclaredMethod(name).invoke(null);
    }
  }

  static void hostOnlyWork() {
    try (HostColumnVector host = HostColumnVector.fromStrings("a", null);
        Scalar scalar = Scalar.fromInt(3)) {
      assertEquals(row("a", null), valuesOf(host));
      assertEquals(3, scalar.getInt());
    }
    assertEquals(GroupByAggregation.sum().onColumn(1), GroupByAggregation.sum().onColumn(1));
    assertEquals(0, Warpfold.liveBytes());
  }

  static void buildAggregationNatively() {
    assertEquals(30, NativeAggregations.build(GroupByAggregation.createTDigest(10)));
  }

  static void printBackend() {
    System.out.println("backend " + Warpfold.backend() + ": " + Warpfold.describe());
  }

  static void groupAndRound() {
    try (Table table = new Table.TestBuilder().column(1, 1).column(20L, 15L).build();
        Table sums = table.groupBy(0).aggregate(GroupByAggregation.sum().onColumn(1))) {
      assertResult(sums.getColumn(1).round(-1), DType.INT64, 40L);
    }
  }

  /** Prints what becomes of overflows that are given no mode. One that is given keeps it. */
  static void printOverflows() {
    DType cents = DType.create(DType.DTypeEnum.DECIMAL32, -2);
    try (ColumnVector ints = ColumnVector.fromInts(2_000_000_000, Integer.MAX_VALUE)) {
      assertRefused(ArithmeticException.class,
          () -> ints.reduce(ReductionAggregation.sum(OverflowMode.THROW)), "SUM", "INT32");
      assertRefused(ArithmeticException.class, () -> ints.roundChecked(-1, RoundMode.HALF_UP));
      assertEquals(Scalar.fromDecimal(-2, -100),
          ints.reduce(ReductionAggregation.max(), cents, OverflowMode.WRAP));
      for (Supplier<Object> call : List.<Supplier<Object>>of(
          () -> ints.sum().getInt(),
          () -> ints.max(cents).getBigDecimal(),
          () -> lastRow(ints.round(-1)).getInt(),
          () -> lastRow(ints.castTo(cents)).getBigDecimal())) {
        try {
          System.out.print(call.get() + " ");
        } catch (ArithmeticException | IllegalArgumentException e) {
          System.out.print(e.getClass().getSimpleName() + " ");
        }
      }
    }
  }

  private static Scalar lastRow(ColumnVector column) {
    try (column) {
      return column.getScalarElement((int) column.getRowCount() - 1);
    }
  }

  /** Native code must throw this class loader's exception, not another's of the same name. */
  static void catchOwnException() {
    try (ColumnVector words = ColumnVector.fromStrings("a")) {
      assertRefused(CudfException.class, words::round, "STRING");
    }
  }

  static void redeploy() throws Exception {
    LoadingTest.redeploy();
  }

  static void callAtRandom() throws Exception {
    RandomCalls.run(RandomCallsTest.SEED, RandomCallsTest.CALLS);
  }

  static void diagnose() {
    Diagnostics.main(new String[0]);
  }

  /** Prints the one error that every call which needs the backend throws. */
  static void printStartupFailure() {
    Set<String> errors = Stream.<Executable>of(
            () -> ColumnVector.fromInts(1),
            () -> ColumnVector.sequence(Scalar.fromInt(0), Scalar.fromInt(1), 1),
            Warpfold::backend,
            Warpfold::describe)
        .map(call -> assertThrows(RuntimeException.class, call).toString())
        .collect(Collectors.toSet());
    assertEquals(1, errors.size(), errors.toString());
    System.out.println(errors.iterator().next());
  }

  /** Returns once the leak is freed and its report, which comes next, has been written. */
  static void leakOneColumn() throws InterruptedException {
    ColumnVector.fromInts(1, 2).close();
    assertEquals(3, ColumnVector.fromLongs(1, 2, 3).getRowCount());
    do {
      System.gc();
      Thread.sleep(10);
    } while (Warpfold.liveBytes() > 0 || isReportingLeak());
  }

  private static boolean isReportingLeak() {
    return Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .anyMatch(frame -> frame.getClassName().equals(Cleanup.class.getName()));
  }

  /** Needs a limit of 16 MiB. */
  static void runOutOfMemory() {
    int rows = 700_000;
    try (ColumnVector keys = ColumnVector.fromLongs(LongStream.range(0, rows).toArray());
        ColumnVector rounded = keys.round(-1);
        Table table = new Table(keys, rounded)) {
      long live = Warpfold.liveBytes();
      for (Executable tooLarge : List.<Executable>of(
          () -> ColumnVector.fromLongs(new long[rows]),
          () -> keys.round(-2),
          () -> table.groupBy(0).aggregate(GroupByAggregation.sum().onColumn(1)))) {
        assertRefused(OutOfMemoryException.class, tooLarge, "in use", "16777216");
        assertEquals(live, Warpfold.liveBytes());
      }
      assertEquals(Scalar.fromLong(20), rounded.getScalarElement(15));
    }
    assertEquals(0, Warpfold.liveBytes());
  }

  /** Needs a heap of 32 MiB or less. */
  static void runOutOfHeap() {
    Scalar zero = Scalar.fromLong(0);
    try (ColumnVector large = ColumnVector.sequence(zero, Scalar.fromLong(1), 1 << 23)) {
      assertRefused(OutOfMemoryError.class, large::copyToHost, "Java heap");
      assertEquals(Scalar.fromLong(5), large.getScalarElement(5));
    }
    assertEquals(0, Warpfold.liveBytes());
  }
}
