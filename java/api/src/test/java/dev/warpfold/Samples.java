package dev.warpfold;

import dev.warpfold.DType.DTypeEnum;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Values for test columns of every flat type: seeded random ones, or parsed from text. */
final class Samples {
  private Samples() {}

  static Stream<DType> flatTypes() {
    return Arrays.stream(DTypeEnum.values())
        .map(id -> DType.fromNative(id.getNativeId(), -3))
        .filter(type -> type.storage() != Storage.NONE);
  }

  /** Values in the form that {@link Checks#valuesOf} gives; about one in five is null. */
  static List<Object> values(DType type, int rows) {
    Random random = new Random(type.hashCode());
    List<Object> values = new ArrayList<>();
    while (values.size() < rows) {
      values.add(random.nextInt(5) == 0 ? null : value(type, random));
    }
    return values;
  }

  static ColumnVector column(DType type, List<?> values) {
    return NativeTransfers.upload(HostData.boxed(type, values.toArray()));
  }

  /** Reads an integer, signed or not, or a float as text or as {@code 0x} and its bits. */
  static Object parseNumber(DType type, String text) {
    BigInteger bits = text.startsWith("0x") ? new BigInteger(text.substring(2), 16) : null;
    switch (type.storage()) {
      case FLOAT:
        return bits == null ? Float.parseFloat(text) : Float.intBitsToFloat(bits.intValue());
      case DOUBLE:
        return bits == null ? Double.parseDouble(text) : Double.longBitsToDouble(bits.longValue());
      case BYTE:
        return new BigInteger(text).byteValue();
      case SHORT:
        return new BigInteger(text).shortValue();
      case INT:
        return new BigInteger(text).intValue();
      default:
        return new BigInteger(text).longValue();
    }
  }

  private static Object value(DType type, Random random) {
    if (type.isDecimalType()) {
      byte[] unscaled = new byte[type.getSizeInBytes()];
      random.nextBytes(unscaled);
      return new BigDecimal(new BigInteger(unscaled), -type.getScale());
    }
    if (type.equals(DType.BOOL8)) {
      return random.nextBoolean();
    }
    switch (type.storage()) {
      case BYTE:
        return (byte) random.nextInt();
      case SHORT:
        return (short) random.nextInt();
      case INT:
        return random.nextInt();
      case LONG:
        return random.nextLong();
      case FLOAT:
        return (float) random.nextGaussian();
      case DOUBLE:
        return random.nextGaussian();
      default:
        return ("é\0" + random.nextInt(100)).repeat(random.nextInt(4));
    }
  }
}
