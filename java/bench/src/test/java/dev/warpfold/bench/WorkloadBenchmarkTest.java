package dev.warpfold.bench;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.warpfold.ColumnVector;
import dev.warpfold.Table;
import dev.warpfold.bench.SumWorkload.Keys;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkloadBenchmarkTest {
  /** {@code native/bench} has a test with the same numbers. */
  @Test
  void columnsStartWithTheReferenceRows() {
    assertArrayEquals(new long[] {41, 29, 78}, ReferenceData.groupIds(3).toArray());
    assertArrayEquals(
        new long[] {665_861, -461_716, -448_139}, ReferenceData.longs(3).toArray());
    assertArrayEquals(
        new long[] {24_978_174, 31_423_605, 2_778_106}, ReferenceData.millionths(3).toArray());
  }

  @Test
  void everyCasePassesItsCheckAndIsWritten(@TempDir Path folder) throws IOException {
    Path table = folder.resolve("new/java.tsv");
    PrintWriter ignored = new PrintWriter(Writer.nullWriter());
    int status = WorkloadBenchmark.commandLine()
        .setOut(ignored)
        .execute("--rows=5000", "--output=" + table);
    assertEquals(0, status);
    assertEquals(
        List.of("case", "small/sum_sparse_100_rows_10k", "round/float64_2_half_up",
            "groupby/sum_dense_100", "groupby/sum_sparse_100", "stream/upload"),
        Files.readAllLines(table).stream().map(line -> line.split("\t")[0]).toList());
  }

  @Test
  void sumOfOneRowMoreFailsTheCheck() {
    try (SumWorkload workload = new SumWorkload(Keys.SPARSE, 5000);
        SumWorkload longer = new SumWorkload(Keys.SPARSE, 5001);
        Table wrong = longer.call()) {
      assertThrows(IllegalStateException.class, () -> workload.check(wrong));
    }
  }

  @Test
  void roundingToOnePlaceFailsTheCheck() {
    try (RoundWorkload workload = new RoundWorkload(100);
        ColumnVector right = workload.call();
        ColumnVector wrong = right.round(1)) {
      assertThrows(IllegalStateException.class, () -> workload.check(wrong));
    }
  }
}
