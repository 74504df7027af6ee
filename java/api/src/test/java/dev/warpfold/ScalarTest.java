package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.decimal;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class ScalarTest {
  private static <T> void assertScalar(
      Scalar scalar, DType type, Function<Scalar, T> getter, T expected) {
    try (scalar) {
      assertEquals(type, scalar.getType());
      assertTrue(scalar.isValid());
      assertEquals(expected, getter.apply(scalar));
    }
  }

  @Test
  void factoriesKeepTypeAndValue() {
    assertScalar(Scalar.fromBool(true), DType.BOOL8, Scalar::getBoolean, true);
    assertScalar(Scalar.fromByte((byte) -1), DType.INT8, Scalar::getByte, (byte) -1);
    assertScalar(Scalar.fromShort((short) -2), DType.INT16, Scalar::getShort, (short) -2);
    assertScalar(Scalar.fromInt(-3), DType.INT32, Scalar::getInt, -3);
    assertScalar(Scalar.fromLong(-4), DType.INT64, Scalar::getLong, -4L);
    assertScalar(Scalar.fromUnsignedByte((byte) -1), DType.UINT8, Scalar::getByte, (byte) -1);
    assertScalar(Scalar.fromUnsignedShort((short) 2), DType.UINT16, Scalar::getShort, (short) 2);
    assertScalar(Scalar.fromUnsignedInt(-3), DType.UINT32, Scalar::getInt, -3);
    assertScalar(Scalar.fromUnsignedLong(-4), DType.UINT64, Scalar::getLong, -4L);
    assertScalar(Scalar.fromFloat(0.5f), DType.FLOAT32, Scalar::getFloat, 0.5f);
    assertScalar(Scalar.fromDouble(-0.0), DType.FLOAT64, Scalar::getDouble, -0.0);
    assertScalar(Scalar.fromString("é"), DType.STRING, Scalar::getJavaString, "é");
    assertScalar(Scalar.fromString("é"), DType.STRING, scalar -> scalar.getUTF8().length, 2);
  }

  @Test
  void decimalsTakeTheWidthOfTheirArgument() {
    BigDecimal value = decimal("-1.25");
    Function<Scalar, BigDecimal> get = Scalar::getBigDecimal;
    assertScalar(Scalar.fromDecimal(-2, -125), Decimals.type32(-2), get, value);
    assertScalar(Scalar.fromDecimal(-2, -125L), Decimals.type64(-2), get, value);
    assertScalar(Scalar.fromDecimal(-2, value.unscaledValue()), Decimals.type128(-2), get, value);
    assertScalar(Scalar.fromDecimal(value), Decimals.type32(-2), Scalar::getInt, -125);
  }

  @Test
  void timesMustSuitTheirType() {
    DType days = DType.DURATION_DAYS;
    DType seconds = DType.TIMESTAMP_SECONDS;
    assertScalar(Scalar.timestampDaysFromInt(5), DType.TIMESTAMP_DAYS, Scalar::getInt, 5);
    assertScalar(Scalar.durationDaysFromInt(5), days, Scalar::getInt, 5);
    assertScalar(Scalar.durationFromLong(days, 5), days, Scalar::getInt, 5);
    assertScalar(Scalar.timestampFromLong(seconds, 1L << 40), seconds, Scalar::getLong, 1L << 40);
    Class<IllegalArgumentException> malformed = IllegalArgumentException.class;
    assertRefused(malformed, () -> Scalar.durationFromLong(days, 1L << 40), "1099511627776");
    assertRefused(malformed, () -> Scalar.timestampFromLong(days, 1), "DURATION_DAYS");
  }

  @Test
  void nullIsInvalidAndReadsAsZero() {
    try (Scalar number = Scalar.fromInt(null);
        Scalar text = Scalar.fromString(null)) {
      assertFalse(number.isValid() || text.isValid());
      assertEquals(0, number.getInt());
      assertEquals("", text.getJavaString());
      assertRefused(CudfException.class, number::getDouble, "INT32");
    }
  }

  @Test
  void equalityIsByTypeAndValue() {
    Supplier<List<Scalar>> distinct = () -> List.of(
        Scalar.fromInt(0), Scalar.fromInt(1), Scalar.fromUnsignedInt(1), Scalar.fromDecimal(0, 1),
        Scalar.fromDecimal(-1, 10), Scalar.fromNull(DType.INT32), Scalar.fromNull(DType.STRING),
        Scalar.fromString(""), Scalar.fromString("a"), Scalar.fromDouble(Double.NaN));
    List<Scalar> first = distinct.get();
    List<Scalar> second = distinct.get();
    for (int i = 0; i < first.size(); i++) {
      assertEquals(i, second.indexOf(first.get(i)));
      assertEquals(i, second.lastIndexOf(first.get(i)));
      assertEquals(first.get(i).hashCode(), second.get(i).hashCode());
    }
  }
}
