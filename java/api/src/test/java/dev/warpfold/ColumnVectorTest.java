package dev.warpfold;

import static dev.warpfold.Checks.assertColumn;
import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.decimal;
import static dev.warpfold.Checks.row;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.warpfold.HostColumnVector.BasicType;
import dev.warpfold.HostColumnVector.Builder;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@ExtendWith(NoLeaks.class)
class ColumnVectorTest {
  private static final String FLAT_TYPES = "dev.warpfold.Samples#flatTypes";
  private static final Class<IllegalArgumentException> MALFORMED = IllegalArgumentException.class;

  @ParameterizedTest
  @MethodSource(FLAT_TYPES)
  void valuesSurviveTheRoundTrip(DType type) {
    for (int rows : new int[] {1, 8, 1001}) {
      List<Object> values = Samples.values(type, rows);
      assertResult(Samples.column(type, values), type, values.toArray());
    }
    assertResult(ColumnVector.empty(new BasicType(true, type)), type);
  }

  @Test
  void largeArraysCrossInSeveralChunks() {
    long[] values = new Random(1).longs(5_000_003).toArray();
    try (ColumnVector column = ColumnVector.fromLongs(values);
        HostColumnVector host = column.copyToHost()) {
      assertFalse(column.hasNulls() || column.hasValidityVector());
      assertArrayEquals(values, host.toLongArray());
    }
  }

  @ParameterizedTest
  @MethodSource(FLAT_TYPES)
  void slicesOfSlicesJoinBackTogether(DType type) {
    List<Object> values = Samples.values(type, 100);
    try (ColumnVector column = Samples.column(type, values);
        ColumnVector tail = column.subVector(37);
        ColumnVector middle = tail.subVector(3, 20);
        ColumnVector none = tail.subVector(63)) {
      List<Object> expected = new ArrayList<>(values.subList(40, 57));
      assertColumn(middle, type, expected.toArray());
      expected.addAll(values);
      assertResult(ColumnVector.concatenate(middle, none, column), type, expected.toArray());
    }
  }

  @ParameterizedTest
  @MethodSource(FLAT_TYPES)
  void scalarsGoOutOfAndIntoColumns(DType type) {
    List<Object> values = Samples.values(type, 30);
    Object valid = values.stream().filter(Objects::nonNull).findFirst().orElseThrow();
    try (ColumnVector column = Samples.column(type, values);
        Scalar value = column.getScalarElement(values.indexOf(valid));
        Scalar nothing = column.getScalarElement(values.indexOf(null))) {
      assertEquals(Scalar.fromNull(type), nothing);
      assertResult(ColumnVector.fromScalar(value, 2), type, valid, valid);
      assertResult(ColumnVector.fromScalar(nothing, 2), type, null, null);
      assertResult(ColumnVector.fromScalar(value, 0), type);
      assertResult(column.isNull(), DType.BOOL8, values.stream().map(Objects::isNull).toArray());
      assertResult(column.replaceNulls(nothing), type, values.toArray());
      values.replaceAll(old -> old == null ? valid : old);
      assertResult(column.replaceNulls(value), type, values.toArray());
    }
  }

  @Test
  void sliceAndSplitReturnEveryPart() {
    try (ColumnVector column = ColumnVector.fromBoxedInts(0, null, 2, 3)) {
      assertParts(column.slice(1, 3, 0, 2, 4, 4), row(null, 2), row(0, null), row());
      assertParts(column.slice());
      assertParts(column.split(1, 1, 3), row(0), row(), row(null, 2), row(3));
      assertParts(column.splitAsViews(), row(0, null, 2, 3));
    }
  }

  private static void assertParts(ColumnView[] parts, List<?>... expected) {
    assertEquals(expected.length, parts.length);
    for (int i = 0; i < parts.length; i++) {
      assertResult(parts[i], DType.INT32, expected[i].toArray());
    }
  }

  @Test
  void sequencesCountInTheirOwnType() {
    assertResult(ColumnVector.sequence(Scalar.fromInt(5), Scalar.fromInt(-3), 3),
        DType.INT32, 5, 2, -1);
    assertResult(ColumnVector.sequence(Scalar.fromByte((byte) 126), Scalar.fromByte((byte) 1), 3),
        DType.INT8, (byte) 126, (byte) 127, (byte) -128);
    assertResult(ColumnVector.sequence(Scalar.fromFloat(1), Scalar.fromFloat(-0.25f), 2),
        DType.FLOAT32, 1f, 0.75f);
    Scalar large = Scalar.fromDecimal(-1, BigInteger.TEN.pow(25));
    Scalar down = Scalar.fromDecimal(-1, BigInteger.valueOf(-1));
    assertResult(ColumnVector.sequence(large, down, 2), Decimals.type128(-1),
        large.getBigDecimal(), large.getBigDecimal().subtract(decimal("0.1")));
  }

  @Test
  void castCutsDroppedDigitsTowardZero() {
    try (ColumnVector cents = ColumnVector.decimalFromBoxedInts(-2, 199, -199, null)) {
      assertResult(cents.castTo(DType.INT64), DType.INT64, 1L, -1L, null);
      assertResult(cents.castTo(DType.FLOAT64), DType.FLOAT64, 1.99, -1.99, null);
      assertResult(cents.castTo(Decimals.type128(-3)), Decimals.type128(-3),
          decimal("1.990"), decimal("-1.990"), null);
      assertRefused(CudfException.class, () -> cents.castTo(DType.STRING), "DECIMAL32", "STRING");
      assertRefused(MALFORMED, () -> cents.castTo(DType.LIST), "LIST");
    }
  }

  @Test
  void dictionariesStandInForTheirValues() {
    try (ColumnVector plain = ColumnVector.fromStrings("b", null, "a", "b");
        ColumnVector encoded = plain.dictionaryEncode();
        HostColumnVector host = encoded.copyToHost()) {
      assertColumn(encoded, DType.DICTIONARY32, "b", null, "a", "b");
      assertEquals(DType.STRING, host.getType());
      assertEquals(Scalar.fromString("a"), encoded.getScalarElement(2));
      assertResult(encoded.subVector(1, 3), DType.DICTIONARY32, null, "a");
      assertResult(encoded.replaceNulls(Scalar.fromString("c")), DType.STRING, "b", "c", "a", "b");
    }
  }

  @Test
  void buildUploadsWhatWasAppended() {
    assertResult(
        ColumnVector.build(DType.INT64, 50, b -> b.append(1L).appendNull()), DType.INT64, 1L, null);
    try (Builder builder = HostColumnVector.builder(50, 1000)) {
      assertResult(builder.append("ab").buildAndPutOnDevice(), DType.STRING, "ab");
    }
  }

  @Test
  void malformedArgumentsAreNamedAndLeaveInputsUsable() {
    try (ColumnVector ints = ColumnVector.fromInts(1, 2, 3);
        ColumnVector longs = ColumnVector.fromLongs(1);
        Scalar one = Scalar.fromLong(1)) {
      assertRefused(MALFORMED, () -> ints.subVector(-1), "start is -1");
      assertRefused(MALFORMED, () -> ints.slice(0, 1, 2, 4), "2 to 4");
      assertRefused(MALFORMED, () -> ints.slice(0), "startEndPairs");
      assertRefused(MALFORMED, () -> ints.split(2, 1), "2 to 1");
      assertRefused(MALFORMED, () -> ints.getScalarElement(3), "index is 3");
      assertRefused(MALFORMED, () -> ints.replaceNulls(one), "INT64", "INT32");
      assertRefused(MALFORMED, () -> ints.round(null), "mode");
      assertRefused(MALFORMED, () -> ColumnVector.concatenate(ints, longs), "INT64", "INT32");
      assertRefused(MALFORMED, () -> ColumnVector.concatenate(ints, null), "columns[1]");
      assertRefused(MALFORMED, () -> ColumnVector.concatenate(), "columns is empty");
      assertRefused(MALFORMED, () -> ColumnVector.fromScalar(one, -1), "rows is -1");
      assertRefused(MALFORMED, () -> ColumnVector.sequence(one, Scalar.fromInt(1), 1), "step");
      assertRefused(MALFORMED, () -> ColumnVector.sequence(Scalar.fromLong(null), one, 1), "first");
      assertColumn(ints, DType.INT32, 1, 2, 3);
    }
  }

  @Test
  void tooManyRowsAreRefusedBeforeAnyCopy() {
    try (ColumnVector part = ColumnVector.fromBytes(new byte[1 << 20])) {
      ColumnView[] parts = Collections.nCopies(1 << 11, part).toArray(new ColumnView[0]);
      assertRefused(CudfColumnSizeOverflowException.class,
          () -> ColumnVector.concatenate(parts), "2147483648 rows");
    }
  }
}
