package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.decimal;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.DType.DTypeEnum;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The static factories of both column classes. */
@ExtendWith(NoLeaks.class)
class FactoriesTest {
  private static final Map<Class<?>, Object> SAMPLES = Map.of(
      byte.class, (byte) -7, short.class, (short) -700, int.class, -70_000,
      long.class, -7_000_000_000L, float.class, 0.7f, double.class, -0.7, boolean.class, true);

  static Stream<Method> plainFactories() {
    return Stream.of(ColumnVector.class, HostColumnVector.class)
        .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
        .filter(method -> method.getName().matches(
            "(from|timestamp|duration|days).*(Booleans|Bytes|Shorts|Ints|Longs|Floats|Doubles)"));
  }

  @Test
  void everyPlainTypeHasPrimitiveAndBoxedFactoriesInBothClasses() {
    assertEquals(21 * 2 * 2, plainFactories().count());
  }

  @ParameterizedTest
  @MethodSource("plainFactories")
  void factoryMakesTheTypeThatItsNameSays(Method factory) throws ReflectiveOperationException {
    Class<?> element = factory.getParameterTypes()[0].getComponentType();
    Object sample = element.isPrimitive()
        ? SAMPLES.get(element)
        : SAMPLES.values().stream().filter(element::isInstance).findAny().orElseThrow();
    Object argument = Array.newInstance(element, 2);
    Array.set(argument, 0, sample);
    Object made = factory.invoke(null, argument);
    if (made instanceof HostColumnVector) {
      try (HostColumnVector host = (HostColumnVector) made) {
        made = host.copyToDevice();
      }
    }
    assertResult((ColumnVector) made, typeNamedBy(factory), sample, Array.get(argument, 1));
  }

  private static DType typeNamedBy(Method factory) {
    String name = factory.getName()
        .replace("Boxed", "")
        .replaceAll("^days", "timestampDays")
        .replaceAll("(timestamp|duration)(.*)From.*", "$1_$2")
        .replace("from", "")
        .replace("Unsigned", "U");
    Map<String, String> widths = Map.of("Booleans", "BOOL8", "Bytes", "INT8", "Shorts", "INT16",
        "Ints", "INT32", "Longs", "INT64", "Floats", "FLOAT32", "Doubles", "FLOAT64");
    for (Map.Entry<String, String> width : widths.entrySet()) {
      name = name.replace(width.getKey(), width.getValue());
    }
    return DType.create(DTypeEnum.valueOf(name.toUpperCase(Locale.ROOT)));
  }

  @Test
  void decimalsFromUnscaledValues() {
    BigDecimal cents = decimal("-1.25");
    assertResult(ColumnVector.decimalFromInts(-2, -125), Decimals.type32(-2), cents);
    assertResult(ColumnVector.decimalFromLongs(-2, -125L), Decimals.type64(-2), cents);
    assertResult(
        ColumnVector.decimalFromBoxedInts(-2, null, -125), Decimals.type32(-2), null, cents);
    assertResult(
        ColumnVector.decimalFromBoxedLongs(-2, null, -125L), Decimals.type64(-2), null, cents);
    BigInteger least = BigInteger.ONE.shiftLeft(127).negate();
    BigInteger lowBitSet = BigInteger.ONE.shiftLeft(63);
    assertResult(ColumnVector.decimalFromBigInt(3, least, null, lowBitSet), Decimals.type128(3),
        new BigDecimal(least, -3), null, new BigDecimal(lowBitSet, -3));
    assertRefused(IllegalArgumentException.class,
        () -> HostColumnVector.decimalFromBigIntegers(0, least.negate()), "does not fit");
  }

  @Test
  void fromDecimalsFindsOneTypeForAllValues() {
    assertResult(ColumnVector.fromDecimals(decimal("12345678"), null, decimal("0.05")),
        Decimals.type64(-2), decimal("12345678.00"), null, decimal("0.05"));
    assertResult(ColumnVector.fromDecimals(), Decimals.type32(0));
    assertRefused(IllegalArgumentException.class,
        () -> HostColumnVector.fromDecimals(decimal("1e30"), decimal("1e-30")), "precision is 61");
  }

  @Test
  void doublesRoundToDecimalsAsTheyPrint() {
    DType type = Decimals.type32(-2);
    assertResult(ColumnVector.decimalFromDoubles(type, RoundingMode.HALF_UP, 1.005, -0.005, 1e-300),
        type, decimal("1.01"), decimal("-0.01"), decimal("0.00"));
    assertResult(ColumnVector.decimalFromDoubles(type, RoundingMode.CEILING, 1e-300, -1e-300, 0),
        type, decimal("0.01"), decimal("0.00"), decimal("0.00"));
    for (double bad : new double[] {Double.NaN, 1e300, 21474836.48, 0.001}) {
      assertRefused(IllegalArgumentException.class,
          () -> HostColumnVector.decimalFromDoubles(type, RoundingMode.UNNECESSARY, bad), "value");
    }
  }

  @Test
  void stringsKeepEveryByte() {
    assertResult(ColumnVector.fromStrings("", null, "a\0b", "日本😀"), DType.STRING,
        "", null, "a\0b", "日本😀");
    byte[] notUtf8 = {(byte) 0xff, 0};
    try (ColumnVector column = ColumnVector.fromUTF8Strings(null, notUtf8);
        HostColumnVector host = column.copyToHost()) {
      assertTrue(host.isNull(0));
      assertArrayEquals(notUtf8, host.getUTF8(1));
    }
  }

  @Test
  void anyByteButZeroIsTrue() {
    assertResult(ColumnVector.boolFromBytes((byte) 0, (byte) 2), DType.BOOL8, false, true);
    try (HostColumnVector host = HostColumnVector.boolFromBytes((byte) -1)) {
      assertEquals(1, host.getByte(0));
    }
  }

  @Test
  void laterChangesToTheArrayDoNotReachTheColumn() {
    long[] values = {1, 2};
    try (HostColumnVector host = HostColumnVector.fromLongs(values);
        ColumnVector column = ColumnVector.fromLongs(values)) {
      values[0] = 9;
      host.toLongArray()[1] = 9;
      assertEquals(row(1L, 2L), valuesOf(host));
      assertEquals(row(1L, 2L), valuesOf(column));
    }
  }

  @Test
  void nullArraysAreRefusedByName() {
    Class<IllegalArgumentException> malformed = IllegalArgumentException.class;
    assertRefused(malformed, () -> ColumnVector.fromInts((int[]) null), "values");
    assertRefused(malformed, () -> HostColumnVector.fromStrings((String[]) null), "values");
  }
}
