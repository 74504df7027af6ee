package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.row;
import static dev.warpfold.query.Expr.col;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.warpfold.query.Expr;
import dev.warpfold.query.NamedTable;
import dev.warpfold.query.Query;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What Java adds to the kinds of pairs and of stages. Their answers are in the case files. */
@ExtendWith(NoLeaks.class)
class FurtherKindsTest {
  private static final Class<IllegalArgumentException> MALFORMED = IllegalArgumentException.class;
  private static final GroupByOptions SORTED =
      GroupByOptions.builder().withSortedOutput(true).build();

  /** A key, x, a name, y = 2x + 1, and a column that nothing reads. */
  private static Table points() {
    return new Table.TestBuilder()
        .column(1, 1, 1, 2)
        .column(1.0, 3.0, 3.0, 0.0)
        .column("a", "b", "c", "d")
        .column(3, 7, 7, 1)
        .column(0L, 0L, 0L, 0L)
        .build();
  }

  @Test
  void streamsPairColumnsInEveryBatch() {
    try (Table batch = points();
        Table narrow = new Table(batch.getColumn(0));
        StreamingGroupBy stream = new StreamingGroupBy(SORTED, new int[] {0},
            GroupByAggregation.maxBy().onColumns(2, 1),
            GroupByAggregation.sum().onColumn(3),
            GroupByAggregation.regression(RegressionStatistic.COUNT).onColumns(3, 1),
            GroupByAggregation.maxBy(TieBreak.LAST).onColumns(2, 1))) {
      assertRefused(MALFORMED, () -> stream.add(narrow), "the aggregated column is 2");
      stream.add(batch);
      stream.add(batch);
      assertRows(stream.finish(), row(1, "b", 34L, 6L, "c"), row(2, "d", 2L, 2L, "d"));
    }
  }

  @Test
  void windowsPairColumns() {
    try (Table table = points();
        Scalar none = Scalar.fromInt(0);
        WindowOptions soFar =
            WindowOptions.builder().unboundedPreceding().following(none).build()) {
      assertRows(
          table.groupBy(0).aggregateWindows(
              RollingAggregation.maxBy(TieBreak.LAST).onColumns(2, 1).overWindow(soFar),
              RollingAggregation.regression(RegressionStatistic.COUNT).onColumns(3, 1)
                  .overWindow(soFar)),
          row("a", 1L), row("b", 2L), row("c", 3L), row("d", 1L));
    }
  }

  @Test
  void pairsThatAreRefusedLeakNothing() {
    GroupByAggregationOnColumn valid = GroupByAggregation.minBy().onColumns(2, 1);
    try (Table table = points()) {
      assertRefused(MALFORMED,
          () -> table.groupBy(0).aggregate(valid, GroupByAggregation.minBy().onColumns(1, 5)),
          "the aggregated column is 5");
      assertRefused(CudfException.class,
          () -> table.groupBy(0).aggregate(GroupByAggregation.correlation().onColumns(2, 1)),
          "a STRUCT of two numbers");
    }
  }

  @Test
  void stateOfDistinctCountListsItsRegisters() {
    GroupByAggregation counting = GroupByAggregation.approxNunique(0.05);
    try (Table table = new Table.TestBuilder().column(1, 1).column(0L, 0L).build()) {
      // Spark's xxhash64(0L) is 0xB71B47EBDA15746C: register 366, and then two zeros.
      assertRows(table.groupBy(0).aggregate(counting.inStage(AggregationStage.PARTIAL).onColumn(1)),
          row(1, row(366 << 6 | 3)));
    }
  }

  @Test
  void leadingRowsKeepTies() {
    try (Table table = points()) {
      assertResult(
          table.groupBy(0).leadingRows(1, false, OrderByArg.desc(1)), DType.INT32, 1, 2, 3);
      assertResult(table.groupBy().leadingRows(2, false, OrderByArg.desc(3)), DType.INT32, 1, 2);
      assertResult(table.groupBy().leadingRows(2, true, OrderByArg.desc(3)), DType.INT32, 0, 1, 2);
      assertRefused(
          MALFORMED, () -> table.groupBy(0).leadingRows(0, false, OrderByArg.asc(1)), "k is 0");
    }
  }

  @Test
  void queriesNameEachKind() {
    Expr x = col("x");
    Expr y = col("y");
    try (Table table = points();
        NamedTable named = new NamedTable(table, "k", "x", "name", "y", "unread");
        NamedTable answer = Query.of(named)
            .filter(col("k").eq(1))
            .aggregate(
                y.regrSlope(x).round(9), y.regrIntercept(x).round(9), y.regrR2(x).round(9),
                y.regrSxx(x).round(2), y.regrSyy(x).round(2), y.regrSxy(x).round(2),
                y.regrAvgX(x).round(2), y.regrAvgY(x).round(2), y.regrCount(x),
                col("name").minBy(x), col("name").maxBy(x), y.mode(), y.topK(1), y.bottomK(1),
                y.approxNunique(0.05), y.approxQuantile(0.1, 100))
            .collect()) {
      assertEquals(
          List.of(row(2.0, 1.0, 1.0, 2.67, 10.67, 5.33, 2.33, 5.67, 3L, "a", "b", 7, row(7), row(3),
              2L, 3)),
          answer.rows());
    }
  }
}
