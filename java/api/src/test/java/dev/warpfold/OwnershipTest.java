package dev.warpfold;

import static dev.warpfold.Checks.assertColumn;
import static dev.warpfold.Checks.assertContains;
import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.row;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;

@ExtendWith(NoLeaks.class)
class OwnershipTest {
  private static void assertClosed(Executable... uses) {
    for (Executable use : uses) {
      assertRefused(IllegalStateException.class, use, "closed");
    }
  }

  @Test
  void theLastCloseFreesTheColumn() {
    long before = Warpfold.liveBytes();
    ColumnVector column = ColumnVector.fromLongs(new long[1000]);
    assertSame(column, column.incRefCount());
    assertSame(column, column.copyToColumnVector());
    assertEquals(3, column.getRefCount());
    column.close();
    column.close();
    assertTrue(Warpfold.liveBytes() >= before + 8000);
    column.close();
    assertEquals(before, Warpfold.liveBytes());
    assertClosed(column::close, column::incRefCount, column::getType, column::getRowCount,
        column::getNullCount, column::copyToHost, column::round, () -> new Table(column),
        () -> ColumnVector.concatenate(column));
    assertEquals(0, column.getRefCount());
    assertEquals("ColumnVector(closed)", column.toString());
  }

  @Test
  void hostColumnsAndScalarsAreCountedToo() {
    HostColumnVector host = HostColumnVector.fromInts(7).incRefCount();
    Scalar scalar = Scalar.fromInt(7).incRefCount();
    host.close();
    scalar.close();
    assertEquals(host.getInt(0), scalar.getInt());
    host.close();
    scalar.close();
    assertClosed(host::close, host::incRefCount, () -> host.getInt(0), host::copyToDevice);
    assertClosed(scalar::close, scalar::getInt, () -> ColumnVector.fromScalar(scalar, 1));
  }

  @Test
  void viewsOutliveTheirParentAndCopiesLetItGo() {
    long before = Warpfold.liveBytes();
    ColumnView[] views;
    try (ColumnVector parent = ColumnVector.fromInts(IntStream.range(0, 100_000).toArray())) {
      views = parent.splitAsViews(99_998);
    }
    views[0].close();
    ColumnVector copy = views[1].copyToColumnVector();
    assertResult(views[1], DType.INT32, 99_998, 99_999);
    assertTrue(Warpfold.liveBytes() < before + 100_000);
    assertResult(copy, DType.INT32, 99_998, 99_999);
    assertClosed(views[0]::close, views[0]::isNull);
  }

  @Test
  void tablesTakeTheirOwnReferencesAndLendTheirColumns() {
    ColumnVector column = ColumnVector.fromInts(1);
    Table table = new Table(column, column);
    column.close();
    assertSame(column, table.getColumn(1));
    assertEquals(2, column.getRefCount());
    Table.GroupByOperation grouped = table.groupBy(0);
    assertRows(table, row(1, 1));
    assertEquals(0, column.getRefCount());
    assertClosed(table::close, table::getRowCount, () -> table.getColumn(0), grouped::aggregate);
  }

  @Test
  void closingLentColumnDoesNotLeakTheOthers() {
    Table table = new Table.TestBuilder().column(1).column(2).build();
    ColumnVector second = table.getColumn(1);
    table.getColumn(0).close();
    assertClosed(table::close);
    assertEquals(0, second.getRefCount());
  }

  @Test
  void staleAndForgedHandlesThrow() {
    long stale;
    try (ColumnVector gone = ColumnVector.fromInts(1)) {
      stale = gone.handle();
    }
    try (ColumnVector inTheSameSlot = ColumnVector.fromInts(2)) {
      long nextGeneration = inTheSameSlot.handle() + (1L << 32);
      for (long handle : new long[] {stale, nextGeneration, 0, 1, -1, 0x7f00_dead_beefL}) {
        assertClosed(
            () -> NativeColumns.release(handle),
            () -> NativeColumns.nullCount(handle),
            () -> NativeTransfers.exportArrays(handle, 0, 1),
            () -> NativeElementwise.round(handle, 0, 0, 0),
            () -> NativeElementwise.replaceNulls(inTheSameSlot.handle(), handle),
            () -> NativeGroupBy.run(new long[] {0, 0, 0, 0, 0, 1, handle}));
      }
      assertColumn(inTheSameSlot, DType.INT32, 2);
    }
  }

  @Test
  void arraysThatDoNotMatchTheirColumnAreNeverOverrun() {
    NativeRuntime.requireBackend();
    long int64 = DType.INT64.toWord();
    long string = DType.STRING.toWord();
    Class<IllegalArgumentException> malformed = IllegalArgumentException.class;
    assertRefused(malformed,
        () -> NativeTransfers.importArrays(int64, 9, 0, new long[8], null, null), "array");
    assertRefused(malformed,
        () -> NativeTransfers.importArrays(int64, 9, 0, new long[9], null, new byte[1]), "array");
    assertRefused(malformed,
        () -> NativeTransfers.importArrays(string, 1, 1, new byte[1], new int[] {0, 9}, null),
        "offset");
    assertRefused(WarpfoldException.class,
        () -> NativeTransfers.importArrays(int64, 1, 0, new byte[8], null, null));
    assertRefused(malformed, () -> NativeGroupBy.run(new long[] {0, 0, 0, 0, 0, 9}), "cut short");
  }

  @Test
  void closingDuringAnotherThreadsCallGivesAnAnswerOrAnException() throws Exception {
    long[] values = LongStream.range(0, 50_000).map(i -> 10 * i + 4).toArray();
    long[] rounded = Arrays.stream(values).map(value -> value - 4).toArray();
    int readers = 3;
    ExecutorService pool = Executors.newFixedThreadPool(readers);
    try {
      for (int trial = 0; trial < 30; trial++) {
        ColumnVector column = ColumnVector.fromLongs(values);
        CyclicBarrier allRunning = new CyclicBarrier(readers + 1);
        Callable<IllegalStateException> reader = () -> {
          checkRounding(column, rounded);
          allRunning.await();
          return assertThrows(IllegalStateException.class, () -> {
            while (true) {
              checkRounding(column, rounded);
            }
          });
        };
        List<Future<IllegalStateException>> outcomes =
            Stream.generate(() -> pool.submit(reader)).limit(readers).collect(Collectors.toList());
        allRunning.await(1, TimeUnit.MINUTES);
        checkRounding(column, rounded);
        column.close();
        for (Future<IllegalStateException> outcome : outcomes) {
          assertContains(outcome.get().getMessage(), "closed");
        }
      }
    } finally {
      pool.shutdownNow();
    }
  }

  private static void checkRounding(ColumnVector column, long[] expected) {
    try (ColumnVector result = column.round(-1);
        HostColumnVector host = result.copyToHost()) {
      assertArrayEquals(expected, host.toLongArray());
    }
  }
}
