package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.decimal;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.HostColumnVector.BasicType;
import dev.warpfold.HostColumnVector.Builder;
import dev.warpfold.HostColumnVector.ColumnBuilder;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class HostColumnVectorTest {
  private static final Class<IllegalArgumentException> MALFORMED = IllegalArgumentException.class;

  private static void assertBuilt(HostColumnVector built, Object... expected) {
    try (built) {
      assertEquals(row(expected), valuesOf(built));
    }
  }

  @Test
  void builderMixesEveryWayOfAppending() {
    try (Builder builder = HostColumnVector.builder(DType.INT32, 10)) {
      builder.append(1).appendArray(2, 3).appendNull().appendBoxed(5, null).setNullAt(1);
      assertBuilt(builder.build(), 1, null, 3, null, 5, null);
    }
    assertBuilt(HostColumnVector.build(DType.BOOL8, 2, b -> b.append(true).append((byte) 0)),
        true, false);
    assertBuilt(HostColumnVector.build(DType.INT16, 2, b -> b.setNullAt(1).appendArray((short) 4)),
        (short) 4);
    assertBuilt(HostColumnVector.build(DType.FLOAT32, 2, b -> b.append(1f).appendArray(2f)),
        1f, 2f);
    assertBuilt(HostColumnVector.build(DType.FLOAT64, 2, b -> b.append(1d).appendArray(2d)),
        1d, 2d);
  }

  @Test
  void builderTakesDecimalsScaledOrUnscaled() {
    for (DType type : List.of(Decimals.type32(-1), Decimals.type64(-1), Decimals.type128(-1))) {
      HostColumnVector built = HostColumnVector.build(type, 4, builder -> builder
          .appendUnscaledDecimal(-15)
          .appendUnscaledDecimal(25L)
          .append(decimal("3"))
          .append(decimal("0.25"), RoundingMode.HALF_EVEN));
      assertBuilt(built, decimal("-1.5"), decimal("2.5"), decimal("3.0"), decimal("0.2"));
    }
  }

  @Test
  void stringBuilderOutgrowsItsEstimate() {
    try (Builder builder = HostColumnVector.builder(4, 1)) {
      byte[] bytes = "abcdef".getBytes(StandardCharsets.UTF_8);
      builder.append("é").appendNull().appendUTF8String(bytes).appendUTF8String(bytes, 2, 3);
      assertBuilt(builder.build(), "é", null, "abcdef", "cde");
    }
  }

  @ParameterizedTest
  @MethodSource("dev.warpfold.Samples#flatTypes")
  void growingKeepsEveryRow(DType type) {
    List<Object> values = Samples.values(type, 100);
    HostDataWriter writer = HostDataWriter.growing(new HostColumnVector.BasicType(true, type), 0);
    values.forEach(writer::appendBoxed);
    assertBuilt(new HostColumnVector(writer.finish()), values.toArray());
  }

  @Test
  void onlyColumnBuilderGrows() {
    try (ColumnBuilder growing = new ColumnBuilder(new BasicType(true, DType.INT64), 1);
        Builder fixed = HostColumnVector.builder(DType.INT64, 1)) {
      assertBuilt(growing.append(1L).appendNull().appendArray(3L, 4L).build(), 1L, null, 3L, 4L);
      fixed.append(1L);
      assertRefused(IllegalStateException.class, fixed::appendNull, "made for 1 rows");
      assertBuilt(fixed.build(), 1L);
      assertRefused(IllegalStateException.class, fixed::build, "already built");
    }
  }

  @Test
  void refusedValuesLeaveTheBuilderUnchanged() {
    try (Builder builder = HostColumnVector.builder(Decimals.type32(-1), 1)) {
      assertRefused(MALFORMED, () -> builder.append(1L), "DECIMAL32", "long");
      assertRefused(MALFORMED, () -> builder.append("1"), "string");
      assertRefused(MALFORMED, () -> builder.append(decimal("0.25")), "0.25", "rounding");
      assertRefused(MALFORMED, () -> builder.append(decimal("1e999999999")), "does not fit");
      assertRefused(MALFORMED, () -> builder.appendUnscaledDecimal(1L << 31), "does not fit");
      assertRefused(MALFORMED, () -> builder.setNullAt(1), "row is 1");
      assertBuilt(builder.build());
    }
  }

  @Test
  void impossibleColumnsAreRefusedBeforeAllocating() {
    assertRefused(MALFORMED, () -> HostColumnVector.builder(DType.INT8, -1), "rows is -1");
    assertRefused(MALFORMED, () -> HostColumnVector.builder(DType.LIST, 1), "LIST");
    assertRefused(MALFORMED, () -> new BasicType(true, DType.DICTIONARY32), "DICTIONARY32");
    assertRefused(CudfColumnSizeOverflowException.class,
        () -> HostColumnVector.builder(Decimals.type128(0), 1 << 30), "2147483648");
  }

  @Test
  void gettersRefuseNullsOtherTypesAndMissingRows() {
    try (HostColumnVector column = HostColumnVector.fromBoxedInts(1, null)) {
      assertTrue(column.hasNulls() && column.hasValidityVector());
      assertRefused(MALFORMED, () -> column.getInt(1), "row 1 is null");
      assertRefused(MALFORMED, () -> column.getInt(1L << 32), "row is 4294967296");
      assertRefused(MALFORMED, () -> column.isNull(-1), "row is -1");
      assertRefused(CudfException.class, () -> column.getLong(0), "INT32", "long");
      assertRefused(CudfException.class, column::toDoubleArray, "INT32", "double[]");
    }
  }

  @Test
  void bulkGettersRefuseNullsUnlessGivenAValue() {
    try (HostColumnVector ints =
            HostColumnVector.build(DType.INT32, 9, b -> b.appendArray(1, 2, 3).setNullAt(1));
        HostColumnVector longs = HostColumnVector.decimalFromLongs(-2, 125);
        HostColumnVector someLongs = HostColumnVector.fromBoxedLongs(4L, 5L, null);
        HostColumnVector doubles = HostColumnVector.fromBoxedDoubles(null, 0.5)) {
      Class<IllegalArgumentException> bad = IllegalArgumentException.class;
      assertRefused(bad, ints::toIntArray, "row 1 is null", "the value to use");
      assertRefused(bad, someLongs::toLongArray, "row 2 is null");
      assertRefused(bad, doubles::toDoubleArray, "row 0 is null");
      assertArrayEquals(new int[] {1, -1, 3}, ints.toIntArray(-1));
      assertArrayEquals(new long[] {4, 5, 9}, someLongs.toLongArray(9));
      assertArrayEquals(new long[] {125}, longs.toLongArray());
      assertArrayEquals(new double[] {Double.NaN, 0.5}, doubles.toDoubleArray(Double.NaN));
    }
  }
}
