package dev.warpfold;

import dev.warpfold.DType.DTypeEnum;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;

/** Conversions between {@link BigDecimal} and the unscaled integers that columns hold. */
final class Decimals {
  private static final int MAX_STORED_DIGITS = 39;

  private Decimals() {}

  static DType type32(int scale) {
    return DType.create(DTypeEnum.DECIMAL32, scale);
  }

  static DType type64(int scale) {
    return DType.create(DTypeEnum.DECIMAL64, scale);
  }

  static DType type128(int scale) {
    return DType.create(DTypeEnum.DECIMAL128, scale);
  }

  static DType narrowestType(long precision, int fractionDigits) {
    Arguments.inRange(precision, 0, DType.DECIMAL128_MAX_PRECISION, "the decimal precision");
    int scale = negate(fractionDigits);
    if (precision <= DType.DECIMAL32_MAX_PRECISION) {
      return type32(scale);
    }
    return precision <= DType.DECIMAL64_MAX_PRECISION ? type64(scale) : type128(scale);
  }

  /** The narrowest type that holds every value exactly. Nulls are skipped. */
  static DType commonType(BigDecimal[] values) {
    Integer fractionDigits = null;
    for (BigDecimal value : Arguments.notNull(values, "values")) {
      if (value != null && (fractionDigits == null || value.scale() > fractionDigits)) {
        fractionDigits = value.scale();
      }
    }
    long precision = 0;
    for (BigDecimal value : values) {
      if (value != null && value.signum() != 0) {
        precision = Math.max(precision, digitsAt(value, fractionDigits));
      }
    }
    return narrowestType(precision, fractionDigits == null ? 0 : fractionDigits);
  }

  static BigDecimal fromDouble(double value) {
    if (!Double.isFinite(value)) {
      throw new IllegalArgumentException("value is " + value + "; a decimal must be finite");
    }
    return BigDecimal.valueOf(value);
  }

  static BigInteger unscaled(BigDecimal value, DType type, RoundingMode mode) {
    Arguments.notNull(mode, "mode");
    int fractionDigits = negate(type.getScale());
    long digits = value.signum() == 0 ? -1 : digitsAt(value, fractionDigits);
    if (digits > MAX_STORED_DIGITS) {
      throw doesNotFit(value, type);
    }
    try {
      // Everything below a tenth of the unit rounds alike. Rescaling the value itself could
      // build a power of ten with billions of digits.
      return digits < 0
          ? BigDecimal.valueOf(value.signum(), 2).setScale(0, mode).unscaledValue()
          : value.setScale(fractionDigits, mode).unscaledValue();
    } catch (ArithmeticException e) {
      throw new IllegalArgumentException(
          "value is " + value + ", which " + type + " cannot hold without rounding", e);
    }
  }

  static void checkFits(BigInteger unscaled, DType type) {
    if (unscaled.bitLength() >= type.getSizeInBytes() * Byte.SIZE) {
      throw doesNotFit(toBigDecimal(unscaled, type), type);
    }
  }

  static BigInteger join(long low, long high) {
    if (high == low >> (Long.SIZE - 1)) {
      return BigInteger.valueOf(low);
    }
    return new BigInteger(ByteBuffer.allocate(2 * Long.BYTES).putLong(high).putLong(low).array());
  }

  static BigDecimal toBigDecimal(BigInteger unscaled, DType type) {
    return new BigDecimal(unscaled, negate(type.getScale()));
  }

  private static long digitsAt(BigDecimal value, int fractionDigits) {
    return (long) value.precision() - value.scale() + fractionDigits;
  }

  private static int negate(int scale) {
    return -Arguments.inRange(scale, -Integer.MAX_VALUE, Integer.MAX_VALUE, "scale");
  }

  private static IllegalArgumentException doesNotFit(BigDecimal value, DType type) {
    return new IllegalArgumentException("value is " + value + ", which does not fit " + type);
  }
}
