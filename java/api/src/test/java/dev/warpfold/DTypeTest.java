package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.decimal;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import dev.warpfold.DType.DTypeEnum;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DTypeTest {
  @Test
  void nativeIdsAreCudfs() {
    String[] names = ("EMPTY INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT32 FLOAT64"
        + " BOOL8 TIMESTAMP_DAYS TIMESTAMP_SECONDS TIMESTAMP_MILLISECONDS TIMESTAMP_MICROSECONDS"
        + " TIMESTAMP_NANOSECONDS DURATION_DAYS DURATION_SECONDS DURATION_MILLISECONDS"
        + " DURATION_MICROSECONDS DURATION_NANOSECONDS DICTIONARY32 STRING LIST DECIMAL32"
        + " DECIMAL64 DECIMAL128 STRUCT").split(" ");
    assertEquals(names.length, DTypeEnum.values().length);
    for (int id = 0; id < names.length; id++) {
      assertEquals(id, DTypeEnum.valueOf(names[id]).getNativeId());
      assertEquals(names[id], DType.fromNative(id, 0).getTypeId().name());
    }
    assertRefused(IllegalArgumentException.class, () -> DType.fromNative(29, 0), "nativeId is 29");
  }

  @ParameterizedTest
  @EnumSource(DTypeEnum.class)
  void propertiesFollowTheName(DTypeEnum id) {
    DType type = DType.fromNative(id.getNativeId(), 0);
    String name = id.name();
    assertEquals(name.matches("U?INT\\d+"), type.isIntegral());
    assertEquals(name.startsWith("DECIMAL"), type.isDecimalType());
    assertEquals(name.startsWith("TIMESTAMP"), type.isTimestampType());
    assertEquals(name.startsWith("DURATION"), type.isDurationType());
    assertEquals(name.matches("TIMESTAMP.*SECONDS"), type.hasTimeResolution());
    assertEquals(name.matches("LIST|STRUCT"), type.isNestedType());
    assertEquals(name.matches("U?INT8|BOOL8"), type.isBackedByByte());
    assertEquals(name.matches("U?INT16"), type.isBackedByShort());
    assertEquals(name.matches("(U?INT|DECIMAL)32|.*DAYS"), type.isBackedByInt());
    assertEquals(name.matches("(U?INT|DECIMAL)64|.*SECONDS"), type.isBackedByLong());
    String bits = name.replace("DICTIONARY32", "").replace("DAYS", "32").replace("SECONDS", "64");
    assertEquals(Integer.parseInt("0" + bits.replaceAll("\\D", "")), 8 * type.getSizeInBytes());
  }

  @Test
  void onlyDecimalsHaveScales() {
    assertSame(DType.INT32, DType.create(DTypeEnum.INT32));
    assertEquals(Decimals.type64(-2), DType.create(DTypeEnum.DECIMAL64, -2));
    assertEquals(Decimals.type64(-2).hashCode(), Decimals.type64(-2).hashCode());
    assertNotEquals(Decimals.type64(-2), Decimals.type64(2));
    assertNotEquals(Decimals.type64(-2), Decimals.type32(-2));
    Class<IllegalArgumentException> malformed = IllegalArgumentException.class;
    assertRefused(malformed, () -> DType.create(DTypeEnum.DECIMAL32), "needs a scale");
    assertRefused(malformed, () -> DType.create(DTypeEnum.INT32, 1), "INT32");
    assertRefused(malformed, DType.INT32::getDecimalMaxPrecision, "INT32");
  }

  @Test
  void bigDecimalsGetTheNarrowestTypeAndTheOppositeScale() {
    for (int digits = 1; digits <= 38; digits++) {
      DType type = DType.fromJavaBigDecimal(decimal("9".repeat(digits) + "e-2"));
      assertEquals(digits <= 9 ? 9 : digits <= 18 ? 18 : 38, type.getDecimalMaxPrecision());
      assertEquals(-2, type.getScale());
    }
    assertRefused(IllegalArgumentException.class,
        () -> DType.fromJavaBigDecimal(decimal("1".repeat(39))), "precision is 39");
  }
}
