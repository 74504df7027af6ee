package dev.warpfold;

import static dev.warpfold.Checks.assertColumn;
import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.decimal;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.warpfold.HostColumnVector.BasicType;
import dev.warpfold.HostColumnVector.ColumnBuilder;
import dev.warpfold.HostColumnVector.DataType;
import dev.warpfold.HostColumnVector.ListType;
import dev.warpfold.HostColumnVector.StructData;
import dev.warpfold.HostColumnVector.StructType;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class NestedTest {
  private static final Class<IllegalArgumentException> MALFORMED = IllegalArgumentException.class;
  private static final DataType INT = new BasicType(true, DType.INT32);
  private static final DataType TEXT = new BasicType(true, DType.STRING);
  private static final ListType INTS = new ListType(true, INT);
  private static final StructType PAIR = new StructType(true, INT, TEXT);

  private static StructData struct(Object... fields) {
    return new StructData(fields);
  }

  private static ColumnVector lists() {
    return ColumnVector.fromLists(INTS, row(1, 2), null, row(), row(null, 3), row(4));
  }

  @Test
  void aSliceHasTheSizeOfItsOwnRows() {
    ListType texts = new ListType(true, TEXT);
    try (ColumnVector lists = ColumnVector.fromLists(texts, row("ab", "c"), row("x".repeat(900)));
        ColumnVector first = lists.subVector(0, 1)) {
      assertEquals(3 * 4 + 4 * 4 + 903, lists.getDeviceMemorySize());
      assertEquals(2 * 4 + 3 * 4 + 3, first.getDeviceMemorySize());
    }
  }

  @Test
  void nullsAtEveryLevelSurviveSlicesAndJoins() {
    DataType cents = new BasicType(true, Decimals.type128(-2));
    DataType type = new StructType(true, new ListType(true, PAIR), cents);
    List<StructData> rows = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      List<Object> pairs = row(struct(i, "é" + i), null, struct(null, null)).subList(0, i % 4);
      rows.add(i % 5 == 0 ? null : struct(i % 7 == 0 ? null : pairs, decimal(i + ".25")));
    }
    try (ColumnVector whole = ColumnVector.fromStructs(type, rows);
        ColumnVector outer = whole.subVector(37, 71);
        ColumnVector inner = outer.subVector(3, 20);
        ColumnVector none = ColumnVector.empty(type)) {
      assertEquals(rows, valuesOf(whole));
      assertEquals(rows.subList(40, 57), valuesOf(inner));
      rows.addAll(0, List.copyOf(rows.subList(41, 44)));
      try (ColumnVector few = inner.subVector(1, 4)) {
        assertResult(ColumnVector.concatenate(few, none, whole), DType.STRUCT, rows.toArray());
      }
    }
  }

  @Test
  void childrenFollowTheSliceAndOutliveIt() {
    ColumnView[] children;
    try (ColumnVector lists = lists(); ColumnVector tail = lists.subVector(2)) {
      assertEquals(1, tail.getNumChildren());
      assertResult(tail.getListOffsetsView(), DType.INT32, 0, 0, 2, 3);
      assertResult(tail.getChildColumnView(0), DType.INT32, null, 3, 4);
      assertRefused(MALFORMED, () -> tail.getChildColumnView(1), "index is 1");
    }
    try (ColumnVector pairs = ColumnVector.fromStructs(PAIR, struct(1, "a"), struct(2, "b"));
        ColumnVector tail = pairs.subVector(1)) {
      assertResult(tail.getChildColumnView(1), DType.STRING, "b");
      assertRefused(CudfException.class, tail::getListOffsetsView, "STRUCT<INT32, STRING>");
      children = tail.getChildColumnViews();
    }
    assertResult(children[0], DType.INT32, 2);
    assertResult(children[1], DType.STRING, "b");
  }

  @Test
  void columnsBecomeStructsAndLists() {
    try (ColumnVector values = ColumnVector.fromBoxedInts(7, null, 9);
        ColumnVector offsets = ColumnVector.fromInts(0, 0, 3);
        ColumnVector pastTheEnd = ColumnVector.fromInts(0, 4)) {
      assertResult(ColumnVector.makeStruct(values, offsets), DType.STRUCT,
          struct(7, 0), struct(null, 0), struct(9, 3));
      assertResult(ColumnVector.makeStruct(2), DType.STRUCT, struct(), struct());
      assertResult(values.makeListFromOffsets(2, offsets), DType.LIST, row(), row(7, null, 9));
      assertRefused(MALFORMED, () -> ColumnVector.makeStruct(values, pastTheEnd), "field 1 has 2");
      assertRefused(MALFORMED, () -> values.makeListFromOffsets(3, offsets), "3 lists need 4");
      assertRefused(MALFORMED, () -> values.makeListFromOffsets(1, pastTheEnd), "offset is 4");
      assertRefused(MALFORMED, () -> values.makeListFromOffsets(2, values), "no nulls");
    }
  }

  @Test
  void builderAppendsThroughItsChildren() {
    try (ColumnBuilder lists = new ColumnBuilder(new ListType(true, PAIR), 0)) {
      ColumnBuilder pairs = lists.getChild(0);
      pairs.getChild(0).append(1);
      assertRefused(IllegalStateException.class, pairs::endStruct, "child 1 has 0 rows");
      pairs.getChild(1).append("a");
      pairs.endStruct().appendNull();
      assertRefused(IllegalStateException.class, lists::build, "endList");
      assertRefused(IllegalStateException.class, pairs::build, "parent");
      assertRefused(MALFORMED, lists::endStruct, "LIST");
      lists.endList().appendNull().endList().appendLists(row(struct(2, null)));
      try (HostColumnVector host = lists.build()) {
        assertEquals(
            row(row(struct(1, "a"), null), null, row(), row(struct(2, null))), valuesOf(host));
        assertNull(host.getList(1));
        assertEquals(row(2L, 3L), row(host.getStartListOffset(3), host.getEndListOffset(3)));
        assertNull(host.getChildColumnView(0).getStruct(1));
        assertEquals(2, host.getChildColumnView(0).getChildColumnView(0).getInt(2));
        assertRefused(CudfException.class, () -> host.getJavaString(0), "LIST");
        assertRefused(CudfException.class, () -> host.getStruct(0), "LIST");
      }
      assertRefused(IllegalStateException.class, pairs::appendNull, "already built");
    }
  }

  @Test
  void rowsMustMatchTheirType() {
    assertRefused(MALFORMED, () -> ColumnVector.fromLists(INT, row(1)), "must be a LIST");
    assertRefused(MALFORMED, () -> ColumnVector.fromLists(INTS, row("1")), "INT32");
    assertRefused(MALFORMED, () -> ColumnVector.fromLists(INTS, row('1')), "Character");
    assertRefused(MALFORMED, () -> ColumnVector.fromLists(INTS, row(row(1))), "list");
    assertRefused(MALFORMED, () -> ColumnVector.fromStructs(PAIR, struct(1)), "1 fields");
    try (ColumnVector ints = lists();
        ColumnVector strings = ColumnVector.empty(new ListType(true, TEXT))) {
      assertRefused(MALFORMED, () -> ColumnVector.concatenate(ints, strings), "LIST<STRING>");
      assertRefused(CudfException.class, ints::round, "LIST");
      assertRefused(CudfException.class, ints::dictionaryEncode, "LIST<INT32>");
    }
  }

  @Test
  void typesNestAtMost64Deep() {
    DataType type = INT;
    Object value = 1;
    for (int depth = 0; depth < 64; depth++) {
      type = new ListType(true, type);
      value = row(value);
    }
    DataType deepest = type;
    assertRefused(MALFORMED, () -> new StructType(true, INT, deepest), "65", "64");
    try (ColumnVector column = ColumnVector.fromLists(type, (List<?>) value)) {
      assertColumn(column, DType.LIST, value);
      assertRefused(MALFORMED, () -> ColumnVector.makeStruct(column), "65", "64");
      assertRefused(MALFORMED, () -> Scalar.listFromColumnView(column), "65", "64");
    }
  }

  @Test
  void listScalars() {
    try (ColumnVector lists = lists();
        ColumnVector elements = ColumnVector.fromBoxedInts(null, 3);
        Scalar made = Scalar.listFromColumnView(elements);
        Scalar read = lists.getScalarElement(3);
        Scalar missing = lists.getScalarElement(1)) {
      assertEquals(made, read);
      assertEquals(made.hashCode(), read.hashCode());
      assertEquals("Scalar(LIST<INT32>, [null, 3])", read.toString());
      assertResult(read.getListAsColumnView(), DType.INT32, null, 3);
      assertResult(ColumnVector.fromScalar(read, 2), DType.LIST, row(null, 3), row(null, 3));
      assertEquals(Scalar.listFromNull(INT), missing);
      assertNotEquals(Scalar.listFromNull(TEXT), missing);
      assertResult(missing.getListAsColumnView(), DType.INT32);
      assertRefused(CudfException.class, read::getChildrenFromStructScalar, "LIST");
      assertRefused(CudfException.class, () -> ColumnVector.sequence(read, read, 1), "LIST");
    }
  }

  @Test
  void structScalarsHideWhatLiesUnderNull() {
    ColumnBuilder builder = new ColumnBuilder(new StructType(true, INT), 2);
    try (ColumnVector structs =
            builder.appendStructValues(struct(5), struct(6)).setNullAt(1).buildAndPutOnDevice();
        ColumnVector five = ColumnVector.fromInts(5);
        Scalar valid = structs.getScalarElement(0);
        Scalar missing = structs.getScalarElement(1)) {
      assertEquals(Scalar.structFromColumnViews(five), valid);
      assertResult(valid.getChildrenFromStructScalar()[0], DType.INT32, 5);
      assertFalse(missing.isValid());
      assertEquals(Scalar.structFromNull(INT), missing);
      assertResult(missing.getChildrenFromStructScalar()[0], DType.INT32, (Object) null);
    }
  }

  @Test
  void nestedKeysAndValues() {
    StructData low = struct(null, "z");
    StructData high = struct(1, "a");
    try (Table table = new Table.TestBuilder()
        .column(new Integer[] {1, 2}, null, new Integer[0], new Integer[] {1, 2})
        .column(PAIR, high, null, high, low)
        .build()) {
      assertRows(table.orderBy(OrderByArg.asc(0), OrderByArg.asc(1, true)),
          row(row(), high), row(row(1, 2), low), row(row(1, 2), high), row(null, null));
      GroupByOptions sorted = GroupByOptions.builder().withSortedOutput(true).build();
      assertRows(table.groupBy(sorted, 0).aggregate(GroupByAggregation.count().onColumn(1),
              GroupByAggregation.min().onColumn(1), GroupByAggregation.argMax().onColumn(1)),
          row(row(), 1, high, 2), row(row(1, 2), 2, low, 0), row(null, 0, null, null));
      assertRows(table.groupBy(sorted, 1).aggregate(), row(high), row(low), row((Object) null));
    }
  }

  @Test
  void testBuilderMakesListsOfEveryType() {
    Table.TestBuilder builder = new Table.TestBuilder()
        .column(new Boolean[][] {{true}}).column(new Byte[][] {{1}}).column(new Short[][] {{2}})
        .column(new Long[][] {{3L}}).column(new Float[][] {{4f}}).column(new Double[][] {{5d}})
        .column(new String[][] {{"6", null}}).column(new ListType(true, INTS), row(row(7), null))
        .column(PAIR, new StructData[][] {{struct(8, "9")}});
    assertRows(builder.build(), row(row(true), row((byte) 1), row((short) 2), row(3L), row(4f),
        row(5d), row("6", null), row(row(7), null), row(struct(8, "9"))));
  }
}
