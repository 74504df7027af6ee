package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.row;
import static dev.warpfold.GroupByAggregation.argMax;
import static dev.warpfold.GroupByAggregation.collectList;
import static dev.warpfold.GroupByAggregation.count;
import static dev.warpfold.GroupByAggregation.mean;
import static dev.warpfold.GroupByAggregation.sum;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class StreamingGroupByTest {
  private static final int[] KEY = {0};
  private static final GroupByOptions SORTED =
      GroupByOptions.builder().withSortedOutput(true).build();

  private static void add(StreamingGroupBy stream, Table.TestBuilder columns) {
    try (Table batch = columns.build()) {
      stream.add(batch);
    }
  }

  private static void addRange(StreamingGroupBy stream, long start, long end) {
    try (ColumnVector keys = ColumnVector.fromLongs(LongStream.range(start, end).toArray());
        Table batch = new Table(keys)) {
      stream.add(batch);
    }
  }

  private static StreamingGroupBy spillingTo(Path folder, long hostLimit) {
    SpillOptions spill = SpillOptions.builder()
        .withMemoryBudget(300_000).withHostLimit(hostLimit).withDirectory(folder).build();
    return new StreamingGroupBy(SORTED, spill, KEY, sum().onColumn(0));
  }

  @Test
  void batchesGiveWhatOneCallWould() {
    try (StreamingGroupBy stream = new StreamingGroupBy(KEY, mean().onColumn(1),
        count().onColumn(1), argMax().onColumn(1), collectList().onColumn(1))) {
      add(stream, new Table.TestBuilder().column("b", "a", null).column(1, null, 5));
      add(stream, new Table.TestBuilder().column(new String[0]).column(new Integer[0]));
      add(stream, new Table.TestBuilder().column(null, "b").column(5, 4));
      assertEquals(5, stream.getRowCount());
      assertRows(stream.finish(),
          row("a", null, 0, null, List.of()),
          row("b", 2.5, 2, 4, List.of(1, 4)),
          row(null, 5.0, 2, 2, List.of(5, 5)));
    }
  }

  @Test
  void spilledGroupsComeBackInOrderedBatches(@TempDir Path folder) {
    try (StreamingGroupBy stream = spillingTo(folder, 100_000)) {
      IntStream.range(0, 8).parallel().forEach(i -> addRange(stream, i * 2500, i * 2500 + 2500));
      assertTrue(stream.getBytesSpilledToHost() > 0 && stream.getBytesSpilledToDisk() > 0);
      LongStream.Builder sums = LongStream.builder();
      Iterator<Table> batches = stream.finishInBatches();
      batches.forEachRemaining(batch -> {
        try (batch; HostColumnVector host = batch.getColumn(1).copyToHost()) {
          assertTrue(batch.getRowCount() < 5000);
          LongStream.of(host.toLongArray()).forEach(sums);
        }
      });
      assertArrayEquals(LongStream.range(0, 20_000).toArray(), sums.build().toArray());
      assertThrows(NoSuchElementException.class, batches::next);
    }
  }

  @Test
  void closingEarlyFreesWhatWasNotTaken(@TempDir Path folder) {
    Iterator<Table> batches;
    try (StreamingGroupBy stream = spillingTo(folder, 0)) {
      addRange(stream, 0, 10_000);
      batches = stream.finishInBatches();
      batches.next().close();
      assertTrue(batches.hasNext());
    }
    assertRefused(IllegalStateException.class, batches::hasNext, "closed");
    assertArrayEquals(new String[0], folder.toFile().list());
  }

  @Test
  void failureToSpillIsThrownAgain(@TempDir Path folder) {
    try (StreamingGroupBy stream = spillingTo(folder.resolve("missing"), 0)) {
      assertRefused(SpillException.class, () -> addRange(stream, 0, 10_000), "missing");
      assertRefused(SpillException.class, stream::finish, "missing");
    }
  }

  @Test
  void misuseIsRefusedByName() {
    assertRefused(IllegalArgumentException.class, () -> new StreamingGroupBy(new int[0]), "key");
    assertRefused(
        IllegalArgumentException.class, () -> new StreamingGroupBy(new int[] {-1}), "is -1");
    assertRefused(
        IllegalArgumentException.class, () -> SpillOptions.builder().withHostLimit(-2), "is -2");
    assertRefused(IllegalArgumentException.class,
        () -> SpillOptions.builder().withMemoryWait(Duration.ofSeconds(-1)), "is PT-1S");
    StreamingGroupBy stream = new StreamingGroupBy(KEY, sum().onColumn(0));
    try (stream) {
      assertRefused(IllegalStateException.class, stream::finishInBatches, "needs a batch");
      assertRefused(IllegalArgumentException.class, () -> stream.add(null), "batch");
      addRange(stream, 0, 0);
      assertRefused(IllegalArgumentException.class,
          () -> add(stream, new Table.TestBuilder().column(1)), "INT32", "INT64 in the first");
      Iterator<Table> batches = stream.finishInBatches();
      assertRows(batches.next());
      assertFalse(batches.hasNext());
      assertRefused(IllegalStateException.class, stream::finish, "finished");
      assertRefused(IllegalStateException.class, stream::finishInBatches, "finished");
      assertRefused(IllegalStateException.class, () -> addRange(stream, 0, 1), "finished");
    }
    assertRefused(IllegalStateException.class, stream::getRowCount, "closed");
    assertRefused(IllegalStateException.class, stream::close, "too many times");
  }

  @Test
  void longArraysAreUploadedWhole() {
    long[] values = LongStream.range(0, 2_500_001).map(i -> i * 0x9E3779B97F4A7C15L).toArray();
    try (ColumnVector column = ColumnVector.fromLongs(values);
        HostColumnVector host = column.copyToHost()) {
      assertArrayEquals(values, host.toLongArray());
    }
  }
}
