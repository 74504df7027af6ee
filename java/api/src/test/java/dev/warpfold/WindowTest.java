package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The Java side of windows. Their answers are checked at length by the cases. */
@ExtendWith(NoLeaks.class)
class WindowTest {
  private static final RollingAggregation SUM = RollingAggregation.sum();

  private static WindowOptions.Builder rows(int preceding, int following) {
    return WindowOptions.builder().window(Scalar.fromInt(preceding), Scalar.fromInt(following));
  }

  @Test
  void rollingWindowGivesListsToo() {
    try (ColumnVector column = ColumnVector.fromBoxedInts(1, null, 5);
        WindowOptions pairs = rows(2, 0).minPeriods(2).build()) {
      assertResult(column.rollingWindow(RollingAggregation.collectList(), pairs),
          DType.LIST, null, List.of(1), List.of(5));
    }
    try (ColumnVector column = ColumnVector.fromInts(1, 3, 7);
        WindowOptions pairs = rows(2, 0).build()) {
      assertResult(column.rollingWindow(RollingAggregation.quantile(0.5, 1), pairs),
          DType.LIST, List.of(1.0, 1.0), List.of(2.0, 3.0), List.of(5.0, 7.0));
    }
  }

  @Test
  void oneCallTakesSeveralWindowsFromOneBuilder() {
    WindowOptions.Builder builder = rows(2, 0);
    try (Table table = new Table.TestBuilder().column(0, 0, 1).column(1, 2, 4).build();
        WindowOptions trailing = builder.build();
        WindowOptions leading = builder.window(Scalar.fromInt(1), Scalar.fromInt(1)).build()) {
      assertRows(
          table.groupBy(0).aggregateWindows(
              SUM.onColumn(1).overWindow(trailing),
              SUM.onColumn(1).overWindow(leading),
              RollingAggregation.max().onColumn(1).overWindow(trailing)),
          row(1L, 3L, 1), row(3L, 2L, 2), row(4L, 4L, 4));
    }
  }

  @Test
  void optionsHoldTheirOwnReferences() {
    WindowOptions options;
    try (ColumnVector preceding = ColumnVector.fromInts(1, 2, 3);
        ColumnVector following = ColumnVector.fromInts(1, 0, 0)) {
      options = WindowOptions.builder().window(preceding, following).build();
      assertEquals(2, preceding.getRefCount());
    }
    try (ColumnVector column = ColumnVector.fromInts(1, 2, 4)) {
      assertResult(column.rollingWindow(SUM, options), DType.INT64, 3L, 3L, 7L);
      options.close();
      assertRefused(IllegalStateException.class,
          () -> column.rollingWindow(SUM, options), "closed");
      assertRefused(IllegalStateException.class, options::close, "too many times");
    }
  }

  @Test
  void aFailedBuildKeepsNoReference() {
    try (ColumnVector preceding = ColumnVector.fromInts(1)) {
      ColumnVector following = ColumnVector.fromInts(1);
      WindowOptions.Builder builder = WindowOptions.builder().window(preceding, following);
      following.close();
      assertRefused(IllegalStateException.class, builder::build, "closed");
      assertEquals(1, preceding.getRefCount());
    }
  }

  @Test
  void optionsAndRequestsAreValues() {
    try (WindowOptions one = rows(2, 1).build();
        WindowOptions same = rows(2, 1).build();
        WindowOptions other = rows(2, 1).minPeriods(2).build()) {
      AggregationOverWindow request = SUM.onColumn(3).overWindow(one);
      assertEquals(request, SUM.onColumn(3).overWindow(same));
      assertEquals(request.hashCode(), SUM.onColumn(3).overWindow(same).hashCode());
      assertNotEquals(request, SUM.onColumn(3).overWindow(other));
      assertEquals(3, request.getColumnIndex());
    }
  }

  @Test
  void theBuilderRefusesWhatContradicts() {
    Class<IllegalStateException> state = IllegalStateException.class;
    boolean[] yes = {true};
    assertRefused(state, () -> rows(1, 1).unboundedPreceding(), "preceding", "scalar");
    assertRefused(state, () -> WindowOptions.builder().unboundedFollowing().currentRowFollowing(),
        "following is already set as unbounded");
    WindowOptions.Builder oneFirst =
        WindowOptions.builder().orderByDescending().orderByColumns(new int[1], yes, yes);
    assertRefused(state, oneFirst::build, "orderByColumns");
    WindowOptions.Builder manyFirst =
        WindowOptions.builder().orderByColumns(new int[1], yes, yes).orderByColumnIndex(0);
    assertRefused(state, manyFirst::build, "orderByColumns");
  }

  @Test
  void anUnsetBoundOfARowFrameIsTheCurrentRow() {
    try (ColumnVector column = ColumnVector.fromInts(1, 2, 4);
        WindowOptions own = WindowOptions.builder().build();
        WindowOptions ahead = WindowOptions.builder().following(Scalar.fromInt(1)).build();
        WindowOptions running = WindowOptions.builder().unboundedPreceding().build()) {
      assertResult(column.rollingWindow(SUM, own), DType.INT64, 1L, 2L, 4L);
      assertResult(column.rollingWindow(SUM, ahead), DType.INT64, 3L, 6L, 4L);
      assertResult(column.rollingWindow(SUM, running), DType.INT64, 1L, 3L, 7L);
    }
  }

  @Test
  void aRangeFrameWithoutBoundsIsRefusedOnlyWhenUsed() {
    WindowOptions.Builder builder = WindowOptions.builder().orderByColumnIndex(0);
    try (Table table = new Table.TestBuilder().column(1, 2).build();
        WindowOptions none = builder.build();
        WindowOptions same = builder.build();
        WindowOptions half = builder.currentRowPreceding().build()) {
      assertEquals(none, same);
      assertEquals(none.hashCode(), same.hashCode());
      assertNotEquals(none, half);
      assertRefused(IllegalArgumentException.class,
          () -> table.groupBy().aggregateWindowsOverRanges(SUM.onColumn(0).overWindow(none)),
          "preceding is not set");
      assertRefused(IllegalArgumentException.class,
          () -> table.groupBy().aggregateWindowsOverRanges(SUM.onColumn(0).overWindow(half)),
          "following is not set");
    }
  }

  @Test
  void groupsNeedNotBeAdjacentButMustBeInOrder() {
    WindowOptions.Builder builder =
        WindowOptions.builder().unboundedPreceding().currentRowFollowing();
    try (Table table = new Table.TestBuilder().column(1, 2, 1).column(1, 10, 100).build();
        WindowOptions running = builder.build();
        WindowOptions falling = builder.orderByColumnIndex(1).orderByDescending().build()) {
      assertRows(table.groupBy(0).aggregateWindows(SUM.onColumn(1).overWindow(running)),
          row(1L), row(10L), row(101L));
      assertRefused(IllegalArgumentException.class,
          () -> table.groupBy(0).aggregateWindowsOverRanges(SUM.onColumn(1).overWindow(falling)),
          "row 2 is out of order", "descending");
    }
  }

  @Test
  void badOptionsAreRefusedByName() {
    Class<IllegalArgumentException> bad = IllegalArgumentException.class;
    WindowOptions.Builder builder = WindowOptions.builder();
    assertRefused(bad, () -> builder.minPeriods(-1), "minPeriods is -1");
    assertRefused(bad, () -> builder.preceding(Scalar.fromNull(DType.INT32)), "preceding", "null");
    assertRefused(bad, () -> builder.following(Scalar.fromString("a")), "following is STRING");
    assertRefused(bad, () -> builder.orderByColumns(new int[2], new boolean[1], new boolean[2]),
        "2, 1 and 2");
    try (Table table = new Table.TestBuilder().column(1, 2).build();
        ColumnVector tooShort = ColumnVector.fromInts(1);
        WindowOptions varying = WindowOptions.builder().window(tooShort, tooShort).build();
        WindowOptions range = rows(1, 1).orderByColumnIndex(1).build()) {
      ColumnVector column = table.getColumn(0);
      assertRefused(bad, () -> column.rollingWindow(SUM, varying), "preceding column has 1 rows");
      assertRefused(bad, () -> column.rollingWindow(SUM, range), "names an order column");
      assertRefused(bad, () -> table.groupBy().aggregateWindows(), "aggregations is empty");
      assertRefused(bad,
          () -> table.groupBy().aggregateWindowsOverRanges(SUM.onColumn(0).overWindow(varying)),
          "names no order column");
      assertRefused(bad,
          () -> table.groupBy().aggregateWindowsOverRanges(SUM.onColumn(0).overWindow(range)),
          "the order column is 1");
    }
  }

  @Test
  void tooMuchCollectedIsRefused() {
    try (ColumnVector column = ColumnVector.fromInts(new int[50_000]);
        WindowOptions all =
            WindowOptions.builder().unboundedPreceding().unboundedFollowing().build()) {
      assertRefused(CudfColumnSizeOverflowException.class,
          () -> column.rollingWindow(RollingAggregation.collectList(), all), "2500000000");
    }
  }
}
