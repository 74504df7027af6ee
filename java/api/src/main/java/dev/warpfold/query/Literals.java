package dev.warpfold.query;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;

/** Java's values as the literals of a plan. */
final class Literals {
  private static final int MOST_DIGITS = 38;
  private static final Map<Class<?>, Type> PLAIN = Map.of(Boolean.class, Type.BOOLEAN,
      Byte.class, Type.BYTE, Short.class, Type.SHORT, Integer.class, Type.INT,
      Long.class, Type.LONG, Double.class, Type.DOUBLE, String.class, Type.STRING);

  private Literals() {}

  static List<Object> of(Object value) {
    if (value == null) {
      throw new IllegalArgumentException("a literal is null; use nullOf(type), or isNull()");
    } else if (PLAIN.containsKey(value.getClass())) {
      return of(PLAIN.get(value.getClass()), value);
    } else if (value instanceof Float) {
      return of(Type.FLOAT, ((Float) value).doubleValue());
    } else if (value instanceof byte[]) {
      return of(Type.BINARY, ((byte[]) value).clone());
    } else if (value instanceof BigDecimal) {
      return decimal((BigDecimal) value);
    } else if (value instanceof BigInteger) {
      return decimal(new BigDecimal((BigInteger) value));
    } else if (value instanceof LocalDate) {
      return of(Type.DATE, ((LocalDate) value).toEpochDay());
    } else if (value instanceof Instant) {
      Instant time = (Instant) value;
      return of(Type.TIMESTAMP, micros(time.getEpochSecond(), time.getNano()));
    } else if (value instanceof LocalDateTime) {
      LocalDateTime time = (LocalDateTime) value;
      return of(Type.TIMESTAMP_NTZ, micros(time.toEpochSecond(ZoneOffset.UTC), time.getNano()));
    } else if (value instanceof Duration) {
      Duration length = (Duration) value;
      return of(Type.INTERVAL, micros(length.getSeconds(), length.getNano()));
    }
    throw new IllegalArgumentException("a " + value.getClass().getName() + " cannot be a literal;"
        + " use a boolean, number, String, byte[], LocalDate, LocalDateTime, Instant or Duration");
  }

  static List<Object> of(Type type, Object stored) {
    return Wire.node("literal", type.node, stored);
  }

  private static List<Object> decimal(BigDecimal value) {
    int scale = Math.max(value.scale(), 0);
    long digits = Math.max((long) value.precision() - value.scale(), 0) + scale;
    if (digits > MOST_DIGITS) {
      throw new IllegalArgumentException(
          "the literal " + value + " has " + digits + " digits; the limit is " + MOST_DIGITS);
    }
    return of(Type.decimal((int) digits, scale), value.setScale(scale).unscaledValue());
  }

  /** Rounded down. The query refuses one that does not fit. */
  private static BigInteger micros(long seconds, int nanos) {
    return BigInteger.valueOf(seconds).multiply(BigInteger.valueOf(1_000_000))
        .add(BigInteger.valueOf(nanos / 1000));
  }
}
