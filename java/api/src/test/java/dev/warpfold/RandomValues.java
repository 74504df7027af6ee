package dev.warpfold;

import dev.warpfold.HostColumnVector.BasicType;
import dev.warpfold.HostColumnVector.ColumnBuilder;
import dev.warpfold.HostColumnVector.DataType;
import dev.warpfold.HostColumnVector.ListType;
import dev.warpfold.HostColumnVector.StructData;
import dev.warpfold.HostColumnVector.StructType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Seeded values for one thread: mostly small and fitting, so that calls pass their checks. */
final class RandomValues {
  /** Most columns and arrays have this length, so that they fit together. */
  static final int ROWS = 6;

  private static final long[] EXTREMES = {
      Long.MIN_VALUE, Long.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE, Integer.MAX_VALUE - 1,
      1L << 32, 1 << 30, -1, -2, 38, 64, 65, 400, -400};
  private static final double[] EXTREME_DOUBLES = {
      Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, -0.0, Double.MAX_VALUE,
      Double.MIN_VALUE, -1e300, 2.5, 1e19};
  private static final List<DType> TYPES = List.of(
      DType.INT32, DType.INT32, DType.INT32, DType.INT32, DType.INT64, DType.INT64, DType.FLOAT64,
      DType.FLOAT64, DType.STRING, DType.BOOL8, Decimals.type128(-2), DType.TIMESTAMP_SECONDS);

  final SplittableRandom random;

  RandomValues(long seed) {
    random = new SplittableRandom(seed);
  }

  boolean oneIn(int chances) {
    return random.nextInt(chances) == 0;
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  long integer() {
    return oneIn(12) ? EXTREMES[random.nextInt(EXTREMES.length)] : random.nextInt(oneIn(6) ? 8 : 3);
  }

  double real() {
    return oneIn(8) ? EXTREME_DOUBLES[random.nextInt(EXTREME_DOUBLES.length)] : random.nextDouble();
  }

  String text() {
    return pick(List.of("", "a", "1.5", "-2e400", "1e-2147483647", "\0é\ud800", "x".repeat(70),
        "%_"));
  }

  BigInteger bigInteger() {
    return BigInteger.valueOf(integer()).shiftLeft(oneIn(8) ? random.nextInt(140) : 0);
  }

  int rows() {
    return oneIn(8) ? pick(List.of(0, 1, 2, 33, 300)) : ROWS;
  }

  DType flatType() {
    if (!oneIn(5)) {
      return pick(TYPES);
    }
    DType.DTypeEnum id = pick(List.of(DType.DTypeEnum.values()));
    return id.name().startsWith("DECIMAL") ? DType.create(id, (int) integer()) : DType.create(id);
  }

  DataType dataType() {
    DataType type = new BasicType(true, flatType());
    int depth = oneIn(100) ? pick(List.of(63, 64, 65, 20_000)) : oneIn(5) ? random.nextInt(3) : 0;
    for (int level = 0; level < depth; level++) {
      type = random.nextBoolean()
          ? new ListType(true, type)
          : new StructType(true, type, new BasicType(true, DType.INT64));
    }
    return type;
  }

  /** Perhaps a dictionary, a slice, or the offsets of {@link #ROWS} values. */
  ColumnVector column(int rows) {
    if (oneIn(10)) {
      return ColumnVector.fromInts(IntStream.range(0, rows).map(i -> i * (i + 1) / 5).toArray());
    }
    DataType type = dataType();
    StructType holder = new StructType(true, type);
    boolean hasNulls = random.nextBoolean();
    ColumnBuilder builder = new ColumnBuilder(holder, rows + 1);
    for (int row = 0; row <= rows; row++) {
      builder.appendStructValues(
          new StructData(Collections.singletonList(hasNulls ? nullable(type) : value(type))));
    }
    try (ColumnVector struct = builder.buildAndPutOnDevice();
        ColumnView field = struct.getChildColumnView(0);
        ColumnVector column = field.subVector(1)) {
      boolean encodes = oneIn(8) && !type.getType().isNestedType();
      return encodes ? column.dictionaryEncode() : column.incRefCount();
    }
  }

  Object nullable(DataType type) {
    return oneIn(6) ? null : value(type);
  }

  /** As a host column would give it. */
  Object value(DataType type) {
    DType dtype = type.getType();
    if (dtype.equals(DType.LIST)) {
      // Deep lists must not branch.
      int length = type.getChild(0).getType().isNestedType() ? 1 : random.nextInt(4);
      return listOf(length, () -> nullable(type.getChild(0)));
    }
    if (dtype.equals(DType.STRUCT)) {
      List<Object> fields = new ArrayList<>();
      for (int i = 0; i < type.getNumChildren(); i++) {
        fields.add(nullable(type.getChild(i)));
      }
      return new StructData(fields);
    }
    if (dtype.isDecimalType()) {
      return BigDecimal.valueOf(random.nextInt(-999, 999), -dtype.getScale());
    }
    return dtype.equals(DType.BOOL8) ? (Object) random.nextBoolean() : stored(dtype.storage());
  }

  /** Nested within itself. */
  List<Object> endlessList() {
    List<Object> list = new ArrayList<>();
    list.add(list);
    return list;
  }

  static List<Object> listOf(int length, Supplier<Object> element) {
    List<Object> list = new ArrayList<>();
    for (int i = 0; i < length; i++) {
      list.add(element.get());
    }
    return list;
  }

  private Object stored(Storage storage) {
    switch (storage) {
      case BYTE:
        return (byte) integer();
      case SHORT:
        return (short) integer();
      case INT:
        return (int) integer();
      case LONG:
        return integer();
      case FLOAT:
        return (float) real();
      case DOUBLE:
        return real();
      default:
        return text();
    }
  }
}
