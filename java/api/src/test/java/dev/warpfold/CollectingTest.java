package dev.warpfold;

import static dev.warpfold.Checks.assertColumn;
import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.valuesOf;
import static java.lang.Double.NaN;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.warpfold.HostColumnVector.StructData;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The kinds that pick, list or count values, and the operations that pick rows. */
@ExtendWith(NoLeaks.class)
class CollectingTest {
  private static StructData entry(Object value, long count) {
    return new StructData(value, count);
  }

  private static void assertByKey(Table table, GroupByAggregation kind, Object... expected) {
    try (Table result = table.groupBy(0).aggregate(kind.onColumn(1))) {
      assertEquals(row(expected), valuesOf(result.getColumn(1)), kind.toString());
    }
  }

  private static void assertReduced(ColumnView column, ReductionAggregation kind, Object... all) {
    try (Scalar list = column.reduce(kind); ColumnView elements = list.getListAsColumnView()) {
      assertEquals(row(all), valuesOf(elements), kind.toString());
    }
  }

  private static GroupByAggregation setWithNulls(NullEquality nulls, NaNEquality nans) {
    return GroupByAggregation.collectSet(NullPolicy.INCLUDE, nulls, nans);
  }

  @Test
  void eachKindListsTheValuesInItsOwnWay() {
    try (Table table = new Table.TestBuilder()
        .column(2, 1, 1, 1, 1, 1, 1, 1)
        .column(null, NaN, -0.0, null, NaN, 0.0, null, 2.0)
        .build()) {
      assertByKey(table, GroupByAggregation.collectList(), row(NaN, -0.0, NaN, 0.0, 2.0), row());
      assertByKey(table, GroupByAggregation.collectSet(), row(NaN, 0.0, NaN, 2.0), row());
      assertByKey(table, setWithNulls(NullEquality.EQUAL, NaNEquality.UNEQUAL),
          row(NaN, 0.0, null, NaN, 2.0), row((Object) null));
      assertByKey(table, setWithNulls(NullEquality.UNEQUAL, NaNEquality.ALL_EQUAL),
          row(NaN, 0.0, null, null, 2.0), row((Object) null));
      assertByKey(table, GroupByAggregation.histogram(),
          row(entry(NaN, 2), entry(0.0, 2), entry(null, 2), entry(2.0, 1)), row(entry(null, 1)));
      assertReduced(table.getColumn(1), ReductionAggregation.collectSet(), NaN, 0.0, NaN, 2.0);
    }
  }

  @Test
  void listsMergeInRowOrder() {
    try (Table table = new Table.TestBuilder()
        .column(1, 2, 1, 3, 1)
        .column(new Integer[] {5, null}, new Integer[0], null, null, new Integer[] {null, 5, 4})
        .build()) {
      assertByKey(table, GroupByAggregation.mergeLists(), row(5, null, null, 5, 4), row(), null);
      assertByKey(table, GroupByAggregation.mergeSets(), row(5, null, null, 4), row(), null);
      assertReduced(table.getColumn(1),
          ReductionAggregation.mergeSets(NullEquality.EQUAL, NaNEquality.UNEQUAL), 5, null, 4);
      assertRefused(CudfException.class,
          () -> table.getColumn(1).reduce(ReductionAggregation.histogram()),
          "reduction does not support HISTOGRAM of LIST<INT32>");
    }
  }

  @Test
  void partialHistogramsMergeIntoTheWholeOne() {
    try (Table table = new Table.TestBuilder()
            .column(1, 1, 1, 2, 1)
            .column("a", "b", "a", "a", "a")
            .column(0, 0, 1, 1, 1)
            .build();
        Table partials = table.groupBy(0, 2).aggregate(GroupByAggregation.histogram().onColumn(1));
        Table keyed = new Table(partials.getColumn(0), partials.getColumn(2));
        ColumnView entries = partials.getColumn(2).getChildColumnView(0)) {
      assertByKey(keyed, GroupByAggregation.mergeHistogram(),
          row(entry("a", 3), entry("b", 1)), row(entry("a", 1)));
      assertReduced(entries, ReductionAggregation.mergeHistogram(), entry("a", 4), entry("b", 1));
    }
  }

  @Test
  void noRowsGiveNoListsOfTheInputsType() {
    try (ColumnVector none = ColumnVector.fromInts();
        Table table = new Table(none);
        Table result = table.groupBy(0).aggregate(GroupByAggregation.collectList().onColumn(0))) {
      assertColumn(result.getColumn(1), DType.LIST);
      assertResult(result.getColumn(1).getChildColumnView(0), DType.INT32);
      assertReduced(none, ReductionAggregation.collectList());
    }
  }

  @Test
  void slicesOfSlicesAreCollected() {
    Integer[] numbers =
        IntStream.range(0, 100).mapToObj(i -> i % 5 == 0 ? null : i).toArray(Integer[]::new);
    try (ColumnVector all = ColumnVector.fromBoxedInts(numbers);
        ColumnVector outer = all.subVector(37, 71);
        ColumnVector inner = outer.subVector(3, 20);
        ColumnVector parity =
            ColumnVector.fromInts(IntStream.range(40, 57).map(i -> i % 2).toArray());
        Table table = new Table(parity, inner)) {
      assertByKey(table, GroupByAggregation.collectList(),
          row(42, 44, 46, 48, 52, 54, 56), row(41, 43, 47, 49, 51, 53));
      assertByKey(table, GroupByAggregation.nth(-1), 56, null);
    }
  }

  @Test
  void gatherCountsFromEitherEndAndFilterSkipsNulls() {
    try (Table table = new Table.TestBuilder().column(1, null, 3).column("a", "b", "c").build();
        ColumnVector rows = ColumnVector.fromBoxedInts(1, -1, 3, -4, null, -3);
        ColumnVector mask = ColumnVector.fromBoxedBooleans(null, true, false)) {
      List<Object> nulls = row(null, null);
      assertRows(table.gather(rows), row(null, "b"), row(3, "c"), nulls, nulls, nulls, row(1, "a"));
      assertRows(table.filter(mask), row(null, "b"));
      Class<IllegalArgumentException> malformed = IllegalArgumentException.class;
      assertRefused(malformed, () -> table.gather(mask), "BOOL8", "integers");
      assertRefused(malformed, () -> table.filter(rows), "INT32", "BOOL8");
      assertRefused(malformed, () -> table.filter(null), "mask must not be null");
    }
  }

  @Test
  void listsAreSortedInEitherDirection() {
    try (Table table = new Table.TestBuilder()
        .column(new Integer[] {2, null, 3, 1}, null, new Integer[0])
        .build()) {
      ColumnVector lists = table.getColumn(0);
      assertResult(lists.listSortRows(false, true), DType.LIST, row(null, 1, 2, 3), null, row());
      assertResult(lists.listSortRows(true, true), DType.LIST, row(3, 2, 1, null), null, row());
      assertResult(lists.listSortRows(true, false), DType.LIST, row(null, 3, 2, 1), null, row());
    }
  }
}
