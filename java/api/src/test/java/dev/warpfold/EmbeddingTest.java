package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.rowsOf;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What a query engine needs: its own arrays, and control of a stream's memory. */
@ExtendWith(NoLeaks.class)
class EmbeddingTest {
  private static final byte[] SECOND_IS_NULL = {0b101};

  @Test
  void arraysMayBeLongerThanTheRows() {
    int[] numbers = {1, 2, 3, 4};
    ColumnArrays ints = ColumnArrays.ofValues(DType.INT32, 3, numbers, SECOND_IS_NULL);
    assertResult(ints.copyToDevice(), DType.INT32, 1, null, 3);
    byte[] letters = {'a', 'b', 'c', 'd'};
    ColumnArrays strings = ColumnArrays.ofStrings(2, letters, new int[] {0, 2, 3, 9}, null);
    assertResult(strings.copyToDevice(), DType.STRING, "ab", "c");
  }

  @Test
  void nestedArraysComeBackAsTheyWent() {
    ColumnArrays longs = ColumnArrays.ofValues(DType.INT64, 3, new long[] {7, 8, 9}, null);
    int[] offsets = {0, 2, 2, 3};
    ColumnArrays lists = ColumnArrays.ofLists(3, longs, offsets, SECOND_IS_NULL);
    try (ColumnVector structs = ColumnArrays.ofStructs(3, null, lists).copyToDevice()) {
      ColumnArrays back = ColumnArrays.copyOf(structs);
      assertEquals(DType.STRUCT, back.getType());
      assertNull(back.getValidity());
      ColumnArrays field = back.getChildren().get(0);
      assertEquals(3, field.getRowCount());
      assertArrayEquals(offsets, field.getOffsets());
      assertEquals(0b101, field.getValidity()[0] & 0b111);
      assertArrayEquals(new long[] {7, 8, 9}, (long[]) field.getChildren().get(0).getValues());
    }
  }

  @Test
  void arraysThatDoNotSuitTheRowsAreRefused() {
    Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
    assertRefused(
        illegal, () -> ColumnArrays.ofValues(DType.STRING, 0, new byte[0], null), "STRING");
    assertRefused(
        illegal, () -> ColumnArrays.ofValues(DType.INT8, 9, new byte[9], new byte[1]), "validity");
    assertRefused(
        illegal, () -> ColumnArrays.ofStrings(1, new byte[0], new int[1], null), "offsets");
    assertRefused(illegal, () -> ColumnArrays.ofValues(DType.INT32, 3, new int[2], null), "need 3");
    assertRefused(illegal, () -> ColumnArrays.ofValues(DType.INT32, 2, new long[2], null), "int[]");
    assertRefused(
        illegal, ColumnArrays.ofStrings(1, new byte[1], new int[] {0, 2}, null)::copyToDevice);
  }

  @Test
  void groupsInAnyOrderAreTheSameGroups() {
    GroupByAggregationOnColumn[] kinds = {
      GroupByAggregation.collectList().onColumn(1), GroupByAggregation.bitOr().onColumn(1)
    };
    GroupByOptions options = GroupByOptions.builder().withAnyOrder(true).build();
    try (Table table = new Table.TestBuilder().column(9, 2, 9, 5).column(1, 2, 4, 8).build();
        Table groups = table.groupBy(options, 0).aggregate(kinds)) {
      List<List<Object>> expected =
          List.of(row(9, List.of(1, 4), 5), row(2, List.of(2), 2), row(5, List.of(8), 8));
      assertEquals(new HashSet<>(expected), new HashSet<>(rowsOf(groups)));
    }
  }

  @Test
  void aSmallerBudgetSpillsWhatIsHeld() {
    int rows = 10_000;
    try (ColumnVector keys = ColumnVector.fromInts(IntStream.range(0, rows).toArray());
        Table batch = new Table(keys);
        StreamingGroupBy stream = new StreamingGroupBy(new int[] {0})) {
      stream.add(batch);
      assertEquals(rows, stream.getGroupsHeld());
      assertEquals(4L * rows, stream.getBytesHeld());
      stream.setMemoryBudget(stream.getMemoryBudgetNeeded());
      assertEquals(rows, stream.getGroupsHeld());
      stream.setMemoryBudget(0);
      assertEquals(0, stream.getGroupsHeld());
      assertTrue(stream.getBytesSpilledToHost() + stream.getBytesSpilledToDisk() >= 4L * rows);
      assertRefused(IllegalArgumentException.class, () -> stream.setMemoryBudget(-1), "budget");
      stream.setMemoryBudget(Warpfold.memoryLimit());
      stream.add(batch);
      try (Table distinct = stream.finish()) {
        assertEquals(rows, distinct.getRowCount());
      }
    }
  }
}
