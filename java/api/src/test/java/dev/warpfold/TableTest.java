package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.rowsOf;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class TableTest {
  private static final Class<IllegalArgumentException> MALFORMED = IllegalArgumentException.class;

  @Test
  void testBuilderMakesEveryType() {
    Table.TestBuilder builder = new Table.TestBuilder()
        .column(true).column((byte) 1).column((short) 2).column(3).column(4L).column(5f).column(6d)
        .column("7")
        .timestampDayColumn(8).timestampSecondsColumn(9L).timestampMillisecondsColumn(10L)
        .timestampMicrosecondsColumn(11L).timestampNanosecondsColumn(12L)
        .decimal32Column(-1, 13)
        .decimal32Column(-1, RoundingMode.HALF_UP, 1.35)
        .decimal32Column(-1, RoundingMode.DOWN, "1.59")
        .decimal64Column(-1, 16L)
        .decimal64Column(-1, RoundingMode.UP, 1.61)
        .decimal64Column(-1, RoundingMode.UP, (String) null)
        .decimal128Column(-1, RoundingMode.UNNECESSARY, BigInteger.valueOf(19));
    try (Table table = builder.build()) {
      String types = IntStream.range(0, table.getNumberOfColumns())
          .mapToObj(i -> table.getColumn(i).getType().getTypeId().name())
          .collect(Collectors.joining(" "));
      assertEquals("BOOL8 INT8 INT16 INT32 INT64 FLOAT32 FLOAT64 STRING TIMESTAMP_DAYS"
          + " TIMESTAMP_SECONDS TIMESTAMP_MILLISECONDS TIMESTAMP_MICROSECONDS TIMESTAMP_NANOSECONDS"
          + " DECIMAL32 DECIMAL32 DECIMAL32 DECIMAL64 DECIMAL64 DECIMAL64 DECIMAL128", types);
      assertEquals(
          "[[true, 1, 2, 3, 4, 5.0, 6.0, 7, 8, 9, 10, 11, 12, 1.3, 1.4, 1.5, 1.6, 1.7, null, 1.9]]",
          rowsOf(table).toString());
    }
  }

  @Test
  void concatenateJoinsEachColumn() {
    try (Table first = new Table.TestBuilder().column(1, null).column("a", "b").build();
        Table second = new Table.TestBuilder().column(3).column((String) null).build();
        Table narrow = new Table.TestBuilder().column(3).build();
        Table other = new Table.TestBuilder().column(3).column(4).build()) {
      assertRows(Table.concatenate(first, second), row(1, "a"), row(null, "b"), row(3, null));
      assertRefused(MALFORMED, () -> Table.concatenate(first, narrow), "table 1 has 1 columns");
      assertRefused(MALFORMED, () -> Table.concatenate(first, other), "column 1 is INT32");
    }
  }

  @Test
  void nullIsLargestUnlessToldOtherwiseAndTiesKeepTheirOrder() {
    try (Table table = new Table.TestBuilder().column(2, null, 1, 2).build()) {
      assertResult(table.sortOrder(OrderByArg.asc(0)), DType.INT32, 2, 0, 3, 1);
      assertResult(table.sortOrder(OrderByArg.asc(0, true)), DType.INT32, 1, 2, 0, 3);
      assertResult(table.sortOrder(OrderByArg.desc(0)), DType.INT32, 1, 0, 3, 2);
      assertResult(table.sortOrder(OrderByArg.desc(0, true)), DType.INT32, 0, 3, 2, 1);
    }
  }

  @Test
  void orderByMovesWholeRows() {
    try (Table table = new Table.TestBuilder().column(1, 2, 3).column("b", "a", "b").build()) {
      assertRows(table.orderBy(OrderByArg.asc(1), OrderByArg.desc(0)),
          row(2, "a"), row(3, "b"), row(1, "b"));
      assertRefused(MALFORMED, () -> table.orderBy(OrderByArg.asc(2)), "column is 2");
      assertRefused(MALFORMED, table::orderBy, "at least one");
      assertRefused(MALFORMED, () -> table.getColumn(2), "index is 2");
    }
  }

  @Test
  void malformedTablesAreRefusedWithoutLeaking() {
    assertRefused(MALFORMED, Table::new, "columns is empty");
    assertRefused(MALFORMED, new Table.TestBuilder().column(1, 2).column(1)::build,
        "column 1 has 1 rows");
  }
}
