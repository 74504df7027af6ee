package dev.warpfold;

import static dev.warpfold.Checks.assertColumn;
import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.decimal;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.valuesOf;
import static java.util.Map.entry;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The Java side of cuDF's element-wise and table calls. The cases check their answers. */
@ExtendWith(NoLeaks.class)
class OperatorsTest {
  private static final Map<String, BinaryOp> SHORTHANDS = Map.ofEntries(
      entry("add", BinaryOp.ADD),
      entry("sub", BinaryOp.SUB),
      entry("mul", BinaryOp.MUL),
      entry("div", BinaryOp.DIV),
      entry("trueDiv", BinaryOp.TRUE_DIV),
      entry("floorDiv", BinaryOp.FLOOR_DIV),
      entry("mod", BinaryOp.MOD),
      entry("pmod", BinaryOp.PMOD),
      entry("pow", BinaryOp.POW),
      entry("log", BinaryOp.LOG_BASE),
      entry("arctan2", BinaryOp.ATAN2),
      entry("equalTo", BinaryOp.EQUAL),
      entry("notEqualTo", BinaryOp.NOT_EQUAL),
      entry("lessThan", BinaryOp.LESS),
      entry("greaterThan", BinaryOp.GREATER),
      entry("lessOrEqualTo", BinaryOp.LESS_EQUAL),
      entry("greaterOrEqualTo", BinaryOp.GREATER_EQUAL),
      entry("bitAnd", BinaryOp.BITWISE_AND),
      entry("bitOr", BinaryOp.BITWISE_OR),
      entry("bitXor", BinaryOp.BITWISE_XOR),
      entry("and", BinaryOp.LOGICAL_AND),
      entry("or", BinaryOp.LOGICAL_OR),
      entry("shiftLeft", BinaryOp.SHIFT_LEFT),
      entry("shiftRight", BinaryOp.SHIFT_RIGHT),
      entry("shiftRightUnsigned", BinaryOp.SHIFT_RIGHT_UNSIGNED),
      entry("equalToNullAware", BinaryOp.NULL_EQUALS),
      entry("notEqualToNullAware", BinaryOp.NULL_NOT_EQUALS),
      entry("maxNullAware", BinaryOp.NULL_MAX),
      entry("minNullAware", BinaryOp.NULL_MIN));

  @Test
  void eachBinaryShorthandIsItsOperatorInCudfsType() throws ReflectiveOperationException {
    try (ColumnVector lhs = ColumnVector.fromBoxedInts(-7, 100, 3, 0, null, 2);
        ColumnVector rhs = ColumnVector.fromBoxedLongs(3L, 7L, 3L, 5L, 1L, null)) {
      for (Map.Entry<String, BinaryOp> shorthand : SHORTHANDS.entrySet()) {
        String name = shorthand.getKey();
        BinaryOp op = shorthand.getValue();
        DType type = name.matches("shift.*|log|arctan2") ? DType.INT32 : DType.INT64;
        assertSame(lhs.binaryOp(op, rhs, name.matches(".*(To|Than).*") ? DType.BOOL8 : type),
            ColumnView.class.getMethod(name, BinaryOperable.class).invoke(lhs, rhs), name);
        assertSame(lhs.binaryOp(op, rhs, DType.INT64),
            ColumnView.class.getMethod(name, BinaryOperable.class, DType.class)
                .invoke(lhs, rhs, DType.INT64),
            name);
      }
    }
  }

  @Test
  void eachUnaryShorthandIsItsOperator() throws ReflectiveOperationException {
    try (ColumnVector floats = ColumnVector.fromDoubles(-0.75, 0.5, 2.5);
        ColumnVector ints = ColumnVector.fromInts(0, 1000, 1024)) {
      for (UnaryOp op : UnaryOp.values()) {
        String name = op.name().toLowerCase(Locale.ROOT).replace("_c", "C").replace("_i", "I");
        ColumnView column = name.startsWith("bit") ? ints : floats;
        assertSame(column.unaryOp(op), ColumnView.class.getMethod(name).invoke(column), name);
      }
      assertResult(ints.log2(), DType.INT32, Integer.MIN_VALUE, 9, 10);
      assertResult(ints.log10(), DType.INT32, Integer.MIN_VALUE, 3, 3);
    }
  }

  private static void assertSame(ColumnView expected, Object result, String name) {
    try (expected; ColumnView actual = (ColumnView) result) {
      assertEquals(expected.getType(), actual.getType(), name);
      assertEquals(valuesOf(expected), valuesOf(actual), name);
    }
  }

  @Test
  void scalarsStandOnEitherSideOrBoth() {
    try (ColumnVector plain = ColumnVector.fromInts(1, 4);
        ColumnVector column = plain.dictionaryEncode();
        Scalar ten = Scalar.fromLong(10);
        Scalar cent = Scalar.fromDecimal(decimal("0.01"))) {
      assertResult(column.sub(ten), DType.INT64, -9L, -6L);
      assertResult(ten.sub(column), DType.INT64, 9L, 6L);
      assertResult(ten.mul(ten), DType.INT64, 100L);
      assertEquals(DType.INT64, BinaryOperable.implicitConversion(BinaryOp.LESS, column, ten));
      assertEquals(
          Decimals.type32(-4), BinaryOperable.implicitConversion(BinaryOp.MUL, cent, cent));
    }
  }

  @Test
  void listsAndStructsAreComparedAndChosen() {
    try (Table table = new Table.TestBuilder()
            .column(new Integer[] {1, 2}, new Integer[] {1}, null)
            .column(1, 2, 3)
            .build();
        Scalar first = table.getColumn(0).getScalarElement(0);
        ColumnVector isLess = table.getColumn(0).lessThan(first)) {
      ColumnView lists = table.getColumn(0);
      assertColumn(isLess, DType.BOOL8, false, true, null);
      assertResult(isLess.ifElse(lists, first), DType.LIST, row(1, 2), row(1), row(1, 2));
      assertRefused(CudfException.class, () -> lists.add(table.getColumn(1)), "LIST and INT32");
    }
  }

  @Test
  void eachPartGetsItsOwnColumn() {
    try (ColumnVector strings = ColumnVector.fromStrings("thé", "café", null);
        ColumnVector parts = ColumnVector.fromStrings("é", "af");
        CloseableArray<ColumnVector> found = CloseableArray.wrap(strings.stringContains(parts))) {
      assertEquals(2, found.size());
      assertColumn(found.get(0), DType.BOOL8, true, true, null);
      assertColumn(found.get(1), DType.BOOL8, false, true, null);
      assertRefused(IllegalArgumentException.class, () -> parts.stringContains(strings), "nulls");
    }
  }

  @Test
  void malformedArgumentsAreNamed() {
    try (ColumnVector strings = ColumnVector.fromStrings("a");
        ColumnVector bytes = ColumnVector.fromUTF8Strings(new byte[] {-1});
        Scalar notText = bytes.getScalarElement(0);
        Scalar two = Scalar.fromString("ab");
        Scalar none = Scalar.fromString(null);
        Scalar number = Scalar.fromInt(1);
        Table table = new Table(strings)) {
      Class<IllegalArgumentException> invalid = IllegalArgumentException.class;
      assertRefused(invalid, () -> strings.like(two, two), "escapeChar has 2 characters");
      assertRefused(invalid, () -> strings.like(notText, two), "pattern must be UTF-8");
      assertRefused(invalid, () -> strings.startsWith(none), "part", "valid STRING");
      assertRefused(invalid, () -> strings.endsWith(number), "part", "INT32");
      assertRefused(invalid, () -> strings.add(null), "rhs");
      assertRefused(invalid, () -> table.repeat(-1), "count is -1");
      assertRefused(invalid, () -> table.lowerBound(table), "at least one column");
      assertRefused(invalid,
          () -> table.upperBound(new boolean[2], table, new boolean[1]), "2, 1 and 1 columns");
    }
  }

  @Test
  void boundsTakeFlagsForEveryColumn() {
    boolean[] yes = {true};
    try (Table table = new Table.TestBuilder().column(5, 3, 3, null).build();
        Table values = new Table.TestBuilder().column(3, null, 9).build()) {
      assertResult(table.lowerBound(yes, values, yes), DType.INT32, 1, 3, 0);
      assertResult(table.upperBound(yes, values, yes), DType.INT32, 3, 4, 0);
      assertRefused(IllegalArgumentException.class,
          () -> table.lowerBound(new boolean[1], values, yes), "not sorted");
    }
  }

  @Test
  void chunksSumDecimalsAndTellOfOverflow() {
    BigInteger half = BigInteger.ONE.shiftLeft(126);
    ColumnVector[] columns = new ColumnVector[5];
    try (CloseableArray<ColumnVector> chunks = CloseableArray.wrap(columns);
        ColumnVector values =
            ColumnVector.decimalFromBigInt(-2, half, BigInteger.valueOf(-1), half, half)) {
      chunks.set(4, ColumnVector.fromInts(0, 0, 1, 1));
      for (int i = 0; i < 4; i++) {
        DType type = i < 3 ? DType.UINT32 : DType.INT32;
        chunks.set(i, Aggregation128Utils.extractInt32Chunk(values, type, i));
      }
      GroupByAggregationOnColumn[] requests = new GroupByAggregationOnColumn[4];
      Arrays.setAll(requests, GroupByAggregation.sum()::onColumn);
      GroupByOptions sorted = GroupByOptions.builder().withSortedOutput(true).build();
      try (Table table = new Table(columns);
          Table groups = table.groupBy(sorted, 4).aggregate(requests);
          Table sums = new Table(List.of(1, 2, 3, 4).stream()
              .map(groups::getColumn)
              .toArray(ColumnVector[]::new))) {
        assertRows(Aggregation128Utils.combineInt64SumChunks(sums, values.getType()),
            row(false, new BigDecimal(half.subtract(BigInteger.ONE), 2)),
            row(true, new BigDecimal(half.shiftLeft(1).negate(), 2)));
      }
    }
  }
}
