package dev.warpfold;

import java.math.BigDecimal;

/**
 * The type of a column or a scalar.
 *
 * <p>A decimal's value is {@code unscaled * 10^scale}, so cents have scale -2. {@link BigDecimal}
 * uses the opposite sign.
 */
public final class DType {
  /** The digits that always fit a DECIMAL32. */
  public static final int DECIMAL32_MAX_PRECISION = 9;

  /** The digits that always fit a DECIMAL64. */
  public static final int DECIMAL64_MAX_PRECISION = 18;

  /** The digits that always fit a DECIMAL128. */
  public static final int DECIMAL128_MAX_PRECISION = 38;

  /** A type without its scale. */
  public enum DTypeEnum {
    EMPTY(0, Storage.NONE),
    INT8(1, Storage.BYTE),
    INT16(2, Storage.SHORT),
    INT32(3, Storage.INT),
    INT64(4, Storage.LONG),
    UINT8(5, Storage.BYTE),
    UINT16(6, Storage.SHORT),
    UINT32(7, Storage.INT),
    UINT64(8, Storage.LONG),
    FLOAT32(9, Storage.FLOAT),
    FLOAT64(10, Storage.DOUBLE),
    BOOL8(11, Storage.BYTE),
    TIMESTAMP_DAYS(12, Storage.INT),
    TIMESTAMP_SECONDS(13, Storage.LONG),
    TIMESTAMP_MILLISECONDS(14, Storage.LONG),
    TIMESTAMP_MICROSECONDS(15, Storage.LONG),
    TIMESTAMP_NANOSECONDS(16, Storage.LONG),
    DURATION_DAYS(17, Storage.INT),
    DURATION_SECONDS(18, Storage.LONG),
    DURATION_MILLISECONDS(19, Storage.LONG),
    DURATION_MICROSECONDS(20, Storage.LONG),
    DURATION_NANOSECONDS(21, Storage.LONG),
    DICTIONARY32(22, Storage.NONE),
    STRING(23, Storage.UTF8),
    LIST(24, Storage.NONE),
    DECIMAL32(25, Storage.INT),
    DECIMAL64(26, Storage.LONG),
    DECIMAL128(27, Storage.INT128),
    STRUCT(28, Storage.NONE);

    final int nativeId;
    private final Storage storage;

    DTypeEnum(int nativeId, Storage storage) {
      this.nativeId = nativeId;
      this.storage = storage;
    }

    /** Returns the number that stands for this type in native code. It never changes. */
    public int getNativeId() {
      return nativeId;
    }

    /** Returns whether this is one of the three decimal types. */
    public boolean isDecimalType() {
      return isBetween(DECIMAL32, DECIMAL128);
    }

    private boolean isBetween(DTypeEnum first, DTypeEnum last) {
      return nativeId >= first.nativeId && nativeId <= last.nativeId;
    }
  }

  // Both are indexed by native ID: the IDs have no gaps and are declared in order.
  private static final DTypeEnum[] IDS = DTypeEnum.values();
  private static final DType[] SHARED = new DType[IDS.length];

  /** No type. */
  public static final DType EMPTY = shared(DTypeEnum.EMPTY);

  /** A signed 8-bit integer. */
  public static final DType INT8 = shared(DTypeEnum.INT8);

  /** A signed 16-bit integer. */
  public static final DType INT16 = shared(DTypeEnum.INT16);

  /** A signed 32-bit integer. */
  public static final DType INT32 = shared(DTypeEnum.INT32);

  /** A signed 64-bit integer. */
  public static final DType INT64 = shared(DTypeEnum.INT64);

  /** An unsigned 8-bit integer, held in the bits of a Java byte. */
  public static final DType UINT8 = shared(DTypeEnum.UINT8);

  /** An unsigned 16-bit integer, held in the bits of a Java short. */
  public static final DType UINT16 = shared(DTypeEnum.UINT16);

  /** An unsigned 32-bit integer, held in the bits of a Java int. */
  public static final DType UINT32 = shared(DTypeEnum.UINT32);

  /** An unsigned 64-bit integer, held in the bits of a Java long. */
  public static final DType UINT64 = shared(DTypeEnum.UINT64);

  /** An IEEE single-precision number. */
  public static final DType FLOAT32 = shared(DTypeEnum.FLOAT32);

  /** An IEEE double-precision number. */
  public static final DType FLOAT64 = shared(DTypeEnum.FLOAT64);

  /** A boolean in one byte. */
  public static final DType BOOL8 = shared(DTypeEnum.BOOL8);

  /** Days since 1970-01-01 UTC, in 32 bits. */
  public static final DType TIMESTAMP_DAYS = shared(DTypeEnum.TIMESTAMP_DAYS);

  /** Seconds since 1970-01-01 UTC, in 64 bits. */
  public static final DType TIMESTAMP_SECONDS = shared(DTypeEnum.TIMESTAMP_SECONDS);

  /** Milliseconds since 1970-01-01 UTC, in 64 bits. */
  public static final DType TIMESTAMP_MILLISECONDS = shared(DTypeEnum.TIMESTAMP_MILLISECONDS);

  /** Microseconds since 1970-01-01 UTC, in 64 bits. */
  public static final DType TIMESTAMP_MICROSECONDS = shared(DTypeEnum.TIMESTAMP_MICROSECONDS);

  /** Nanoseconds since 1970-01-01 UTC, in 64 bits. */
  public static final DType TIMESTAMP_NANOSECONDS = shared(DTypeEnum.TIMESTAMP_NANOSECONDS);

  /** A span of days, in 32 bits. */
  public static final DType DURATION_DAYS = shared(DTypeEnum.DURATION_DAYS);

  /** A span of seconds, in 64 bits. */
  public static final DType DURATION_SECONDS = shared(DTypeEnum.DURATION_SECONDS);

  /** A span of milliseconds, in 64 bits. */
  public static final DType DURATION_MILLISECONDS = shared(DTypeEnum.DURATION_MILLISECONDS);

  /** A span of microseconds, in 64 bits. */
  public static final DType DURATION_MICROSECONDS = shared(DTypeEnum.DURATION_MICROSECONDS);

  /** A span of nanoseconds, in 64 bits. */
  public static final DType DURATION_NANOSECONDS = shared(DTypeEnum.DURATION_NANOSECONDS);

  /** 32-bit codes into a column of distinct values. */
  public static final DType DICTIONARY32 = shared(DTypeEnum.DICTIONARY32);

  /** UTF-8 text. */
  public static final DType STRING = shared(DTypeEnum.STRING);

  /** A list of values of one type. */
  public static final DType LIST = shared(DTypeEnum.LIST);

  /** A row of fields. */
  public static final DType STRUCT = shared(DTypeEnum.STRUCT);

  private final DTypeEnum typeId;
  private final int scale;

  private DType(DTypeEnum typeId, int scale) {
    this.typeId = typeId;
    this.scale = scale;
  }

  private static DType shared(DTypeEnum typeId) {
    SHARED[typeId.nativeId] = new DType(typeId, 0);
    return SHARED[typeId.nativeId];
  }

  /** Returns the constant for a type that is not a decimal. */
  public static DType create(DTypeEnum typeId) {
    if (Arguments.notNull(typeId, "typeId").isDecimalType()) {
      throw new IllegalArgumentException("typeId is " + typeId + ", which needs a scale");
    }
    return SHARED[typeId.nativeId];
  }

  /** Returns a decimal type. */
  public static DType create(DTypeEnum typeId, int scale) {
    if (!Arguments.notNull(typeId, "typeId").isDecimalType()) {
      throw new IllegalArgumentException("typeId is " + typeId + "; only decimals have a scale");
    }
    return new DType(typeId, scale);
  }

  /** Returns the type with this native ID. Only a decimal uses the scale. */
  public static DType fromNative(int nativeId, int scale) {
    DTypeEnum typeId = IDS[Arguments.index(nativeId, IDS.length, "nativeId")];
    return typeId.isDecimalType() ? new DType(typeId, scale) : SHARED[nativeId];
  }

  /** Returns the narrowest decimal type with the value's scale and room for its precision. */
  public static DType fromJavaBigDecimal(BigDecimal value) {
    return Decimals.narrowestType(Arguments.notNull(value, "value").precision(), value.scale());
  }

  /** Returns this type without its scale. */
  public DTypeEnum getTypeId() {
    return typeId;
  }

  /** Returns the power of ten that multiplies a decimal's unscaled value, or 0 for other types. */
  public int getScale() {
    return scale;
  }

  /** Returns the width of one value, or 0 if it is not fixed. */
  public int getSizeInBytes() {
    return storage().bytesPerRow;
  }

  /** Returns 9, 18 or 38 for a decimal, and throws for any other type. */
  public int getDecimalMaxPrecision() {
    switch (typeId) {
      case DECIMAL32:
        return DECIMAL32_MAX_PRECISION;
      case DECIMAL64:
        return DECIMAL64_MAX_PRECISION;
      case DECIMAL128:
        return DECIMAL128_MAX_PRECISION;
      default:
        throw new IllegalArgumentException("type is " + this + "; it must be a decimal");
    }
  }

  /** Returns whether this is a decimal of any width. */
  public boolean isDecimalType() {
    return typeId.isDecimalType();
  }

  /** Returns whether this is a signed or unsigned integer. BOOL8 is neither. */
  public boolean isIntegral() {
    return typeId.isBetween(DTypeEnum.INT8, DTypeEnum.UINT64);
  }

  /** Returns whether this is a timestamp of any unit. */
  public boolean isTimestampType() {
    return typeId == DTypeEnum.TIMESTAMP_DAYS || hasTimeResolution();
  }

  /** Returns whether this is a timestamp with a unit finer than days. */
  public boolean hasTimeResolution() {
    return typeId.isBetween(DTypeEnum.TIMESTAMP_SECONDS, DTypeEnum.TIMESTAMP_NANOSECONDS);
  }

  /** Returns whether this is a duration of any unit. */
  public boolean isDurationType() {
    return typeId.isBetween(DTypeEnum.DURATION_DAYS, DTypeEnum.DURATION_NANOSECONDS);
  }

  /** Returns whether this is LIST or STRUCT. */
  public boolean isNestedType() {
    return typeId == DTypeEnum.LIST || typeId == DTypeEnum.STRUCT;
  }

  /** Returns whether values are read and written as Java bytes. */
  public boolean isBackedByByte() {
    return storage() == Storage.BYTE;
  }

  /** Returns whether values are read and written as Java shorts. */
  public boolean isBackedByShort() {
    return storage() == Storage.SHORT;
  }

  /** Returns whether values are read and written as Java ints. */
  public boolean isBackedByInt() {
    return storage() == Storage.INT;
  }

  /** Returns whether values are read and written as Java longs. */
  public boolean isBackedByLong() {
    return storage() == Storage.LONG;
  }

  Storage storage() {
    return typeId.storage;
  }

  /** The form in which a type crosses JNI: the ID in the high half, the scale in the low. */
  long toWord() {
    return (long) typeId.nativeId << Integer.SIZE | Integer.toUnsignedLong(scale);
  }

  static DType fromWord(long word) {
    return fromNative((int) (word >> Integer.SIZE), (int) word);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof DType && toWord() == ((DType) other).toWord();
  }

  @Override
  public int hashCode() {
    return 31 * scale + typeId.nativeId;
  }

  @Override
  public String toString() {
    return isDecimalType() ? typeId + "(scale " + scale + ")" : typeId.toString();
  }
}
