package dev.warpfold;

import static dev.warpfold.query.Expr.col;
import static dev.warpfold.query.Expr.count;
import static java.time.ZoneOffset.UTC;
import static java.util.Arrays.asList;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.query.Field;
import dev.warpfold.query.Join;
import dev.warpfold.query.NamedTable;
import dev.warpfold.query.PushedRun;
import dev.warpfold.query.Query;
import dev.warpfold.query.SharedTable;
import dev.warpfold.query.Type;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;

/** The ways to a join from Java. The Rust tests compare the joins themselves with nested loops. */
@ExtendWith(NoLeaks.class)
class JoinTest {
  private static final int NONE = Integer.MIN_VALUE;

  private static Table ints(Integer... values) {
    return new Table.TestBuilder().column(values).build();
  }

  /** Closes the map. */
  private static int[] rows(GatherMap map) {
    try (map;
        ColumnView view = map.toColumnView(0, (int) map.getRowCount());
        HostColumnVector host = view.copyToHost()) {
      return IntStream.range(0, (int) host.getRowCount()).map(host::getInt).toArray();
    }
  }

  private static void assertMaps(GatherMap[] maps, int[]... expected) {
    assertArrayEquals(expected, new int[][] {rows(maps[0]), rows(maps[1])});
  }

  private static void assertRefused(
      Class<? extends Throwable> type, String words, Executable call) {
    String message = assertThrows(type, call).getMessage();
    assertTrue(message.contains(words), message);
  }

  @Test
  void listsThatMatchNothingAreDistinct() throws ReflectiveOperationException {
    try (ColumnVector elements = ColumnVector.fromBoxedInts(null, null);
        ColumnVector offsets = ColumnVector.fromInts(0, 1, 2);
        ColumnVector lists = elements.makeListFromOffsets(2, offsets);
        Table keys = new Table(lists)) {
      Object map = Table.class.getMethod("leftDistinctJoinGatherMap", Table.class, boolean.class)
          .invoke(keys, keys, false);
      assertArrayEquals(new int[] {NONE, NONE}, rows((GatherMap) map));
    }
  }

  @Test
  void givesGatherMaps() {
    try (Table left = ints(1, null, 7, 2);
        Table right = ints(2, 1, null, 1, 9);
        HashJoin built = new HashJoin(right, false)) {
      assertMaps(left.innerJoinGatherMaps(right, true),
          new int[] {0, 0, 1, 3}, new int[] {1, 3, 2, 0});
      assertMaps(left.innerJoinGatherMaps(built, 3), new int[] {0, 0, 3}, new int[] {1, 3, 0});
      assertMaps(left.leftJoinGatherMaps(right, false),
          new int[] {0, 0, 1, 2, 3}, new int[] {1, 3, NONE, NONE, 0});
      assertMaps(left.fullJoinGatherMaps(right, true),
          new int[] {0, 0, 1, 2, 3, NONE}, new int[] {1, 3, 2, NONE, 0, 4});
      assertEquals(List.of(3L, 5L, 7L), List.of(left.innerJoinRowCount(built),
          left.leftJoinRowCount(built), left.fullJoinRowCount(built)));
      assertArrayEquals(new int[] {0, 1, 3}, rows(left.leftSemiJoinGatherMap(right, true)));
      assertArrayEquals(new int[] {1, 2}, rows(left.leftAntiJoinGatherMap(right, false)));
      assertArrayEquals(
          new int[] {3, 0, NONE, 0, NONE}, rows(right.leftDistinctJoinGatherMap(left, false)));
      assertMaps(right.innerDistinctJoinGatherMaps(left, false),
          new int[] {0, 1, 3}, new int[] {3, 0, 0});
    }
  }

  @Test
  void checksWhatTheCallerClaims() {
    Class<IllegalArgumentException> invalid = IllegalArgumentException.class;
    try (Table keys = ints(1, 1);
        ColumnVector zeros = ColumnVector.fromInts(new int[50_000]);
        Table same = new Table(zeros)) {
      assertRefused(invalid, "distinct", () -> keys.leftDistinctJoinGatherMap(keys, true));
      assertRefused(invalid, "distinct", () -> keys.innerDistinctJoinGatherMaps(keys, true));
      assertRefused(CudfColumnSizeOverflowException.class, "2500000000 joined rows",
          () -> same.innerJoinGatherMaps(same, true));
      HashJoin built = new HashJoin(keys, true);
      assertRefused(invalid, "is 3; the join has 4", () -> keys.leftJoinGatherMaps(built, 3));
      built.close();
      assertRefused(IllegalStateException.class, "closed", () -> keys.fullJoinGatherMaps(built));
      try (GatherMap map = keys.leftSemiJoinGatherMap(keys, true)) {
        assertRefused(invalid, "numRows is 2", () -> map.toColumnView(1, 2));
      }
    }
  }

  private static Query stream(String name, Integer[]... batches) {
    Iterator<Integer[]> rest = List.of(batches).iterator();
    return Query.of(
        List.of(new Field(name, Type.INT)), () -> rest.hasNext() ? ints(rest.next()) : null);
  }

  @Test
  void aQueryJoinsTablesAndStreams() {
    try (Table table = new Table.TestBuilder().column(1L, 2L, 3L).column("a", "b", "c").build();
        NamedTable names = new NamedTable(table, "k", "name")) {
      Query facts = stream("k", new Integer[] {1, 2}, new Integer[] {2, 4});
      Query banned = stream("ban", new Integer[] {1});
      Query query = facts.join(Query.of(names), Join.left().using("k"))
          .join(banned.join(Query.of(names), Join.semi().on("ban", "k")),
              Join.anti().on("k", "ban"))
          .groupBy("name").aggregate(count(), col("k").max()).orderBy("name");
      try (NamedTable answer = query.collect()) {
        assertEquals(List.of(asList(null, 1L, 4), List.of("b", 2L, 2)), answer.rows());
      }
      assertTrue(query.explain().contains("direct table of 3 unique keys"), query.explain());
      assertRefused(IllegalArgumentException.class, "read only once", () -> facts.join(facts, "k"));
      assertRefused(IllegalArgumentException.class, "two columns are named \"name\"",
          () -> Query.of(names).join(Query.of(names), "k"));
    }
  }

  private static List<?> source(String kind, String name, DType type) {
    return List.of(kind, List.of(name, List.of("stored", type.getTypeId().getNativeId(), 0)));
  }

  private static List<?> joinStep(List<?> kind, List<?> right, String rightKey) {
    List<?> key = List.of("on", List.of("column", "day"), List.of("column", rightKey));
    return asList("join", kind, asList("query", null, right), "right", false, null, key);
  }

  @Test
  void thePluginPushesBothSidesAndSharesATable() {
    DType date = DType.TIMESTAMP_DAYS;
    List<List<Object>> found = new ArrayList<>();
    List<Integer> asked = new ArrayList<>();
    try (Table days = ints(1, 2, 3);
        Table holidays = ints(3, 1);
        Table open = ints(2, 3, 4)) {
      SharedTable shared =
          new SharedTable(source("batch", "h", date), holidays, List.of("h"), false);
      assertTrue(shared.bytes() > 0);
      List<?> steps = List.of(joinStep(List.of("exists", "is_holiday"), shared.node(), "h"),
          joinStep(List.of("semi"), source("batches", "open", date), "open"),
          List.of("select", List.of("column", "is_holiday")));
      try (PushedRun run = new PushedRun(source("batches", "day", date), UTC, steps, -1)) {
        shared.close();
        long spilled = 0;
        while (!run.isDone()) {
          try (Table batch = run.next()) {
            if (batch != null) {
              try (NamedTable named = new NamedTable(batch, "is_holiday")) {
                found.addAll(named.rows());
              }
            } else if (run.wantedInput() >= 0) {
              spilled += run.spill();
              boolean isFirst = !asked.contains(run.wantedInput());
              asked.add(run.wantedInput());
              run.push(isFirst ? List.of(days, open).get(run.wantedInput()) : null);
            }
          }
        }
        assertTrue(spilled > 0 && run.report().contains("shared direct table"), run.report());
      }
      assertRefused(IllegalStateException.class, "shared table is closed",
          () -> new PushedRun(source("batches", "day", date), UTC, steps, -1));
    }
    assertEquals(List.of(1, 1, 0, 0), asked);
    assertEquals(List.of(List.of(false), List.of(true)), found);
  }
}
