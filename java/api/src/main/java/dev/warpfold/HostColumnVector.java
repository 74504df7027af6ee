package dev.warpfold;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.Consumer;

/**
 * A column on the Java heap, for putting values in and reading them out. It needs neither the
 * native library nor a backend until {@link #copyToDevice}. Factories copy their arguments.
 */
public final class HostColumnVector extends HostColumnVectorCore {
  HostColumnVector(HostData data) {
    super(data);
  }

  /** Copies this column to the backend, whether that is the GPU or the CPU. */
  public ColumnVector copyToDevice() {
    return NativeTransfers.upload(data());
  }

  /** Adds a reference, which needs a {@link #close} of its own, and returns this column. */
  public HostColumnVector incRefCount() {
    refCount.retain();
    return this;
  }

  /** Returns the number of references, which is 0 once the column is closed. */
  public int getRefCount() {
    return refCount.get();
  }

  /** Returns a builder for at most this many rows. */
  public static Builder builder(DType type, int rows) {
    return new Builder(HostDataWriter.fixed(type, rows));
  }

  /** Returns a builder for at most this many strings. Their total size is only an estimate. */
  public static Builder builder(int rows, long stringBytes) {
    return new Builder(HostDataWriter.fixedStrings(rows, stringBytes));
  }

  /** Makes a column of the rows, at most this many, that {@code init} appends. */
  public static HostColumnVector build(DType type, int rows, Consumer<Builder> init) {
    try (Builder builder = builder(type, rows)) {
      Arguments.notNull(init, "init").accept(builder);
      return builder.build();
    }
  }

  /** Makes a BOOL8 column. */
  public static HostColumnVector fromBooleans(boolean... values) {
    return new HostColumnVector(HostData.booleans(values));
  }

  /** Like {@link #fromBooleans}, with nulls. */
  public static HostColumnVector fromBoxedBooleans(Boolean... values) {
    return new HostColumnVector(HostData.boxed(DType.BOOL8, values));
  }

  /** Makes a BOOL8 column that is true where the byte is not zero. */
  public static HostColumnVector boolFromBytes(byte... values) {
    return new HostColumnVector(HostData.copy(DType.BOOL8, values));
  }

  /** Makes an INT8 column. */
  public static HostColumnVector fromBytes(byte... values) {
    return new HostColumnVector(HostData.copy(DType.INT8, values));
  }

  /** Like {@link #fromBytes}, with nulls. */
  public static HostColumnVector fromBoxedBytes(Byte... values) {
    return new HostColumnVector(HostData.boxed(DType.INT8, values));
  }

  /** Makes an INT16 column. */
  public static HostColumnVector fromShorts(short... values) {
    return new HostColumnVector(HostData.copy(DType.INT16, values));
  }

  /** Like {@link #fromShorts}, with nulls. */
  public static HostColumnVector fromBoxedShorts(Short... values) {
    return new HostColumnVector(HostData.boxed(DType.INT16, values));
  }

  /** Makes an INT32 column. */
  public static HostColumnVector fromInts(int... values) {
    return new HostColumnVector(HostData.copy(DType.INT32, values));
  }

  /** Like {@link #fromInts}, with nulls. */
  public static HostColumnVector fromBoxedInts(Integer... values) {
    return new HostColumnVector(HostData.boxed(DType.INT32, values));
  }

  /** Makes an INT64 column. */
  public static HostColumnVector fromLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.INT64, values));
  }

  /** Like {@link #fromLongs}, with nulls. */
  public static HostColumnVector fromBoxedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.INT64, values));
  }

  /** Makes a UINT8 column from the bits of the values. */
  public static HostColumnVector fromUnsignedBytes(byte... values) {
    return new HostColumnVector(HostData.copy(DType.UINT8, values));
  }

  /** Like {@link #fromUnsignedBytes}, with nulls. */
  public static HostColumnVector fromBoxedUnsignedBytes(Byte... values) {
    return new HostColumnVector(HostData.boxed(DType.UINT8, values));
  }

  /** Makes a UINT16 column from the bits of the values. */
  public static HostColumnVector fromUnsignedShorts(short... values) {
    return new HostColumnVector(HostData.copy(DType.UINT16, values));
  }

  /** Like {@link #fromUnsignedShorts}, with nulls. */
  public static HostColumnVector fromBoxedUnsignedShorts(Short... values) {
    return new HostColumnVector(HostData.boxed(DType.UINT16, values));
  }

  /** Makes a UINT32 column from the bits of the values. */
  public static HostColumnVector fromUnsignedInts(int... values) {
    return new HostColumnVector(HostData.copy(DType.UINT32, values));
  }

  /** Like {@link #fromUnsignedInts}, with nulls. */
  public static HostColumnVector fromBoxedUnsignedInts(Integer... values) {
    return new HostColumnVector(HostData.boxed(DType.UINT32, values));
  }

  /** Makes a UINT64 column from the bits of the values. */
  public static HostColumnVector fromUnsignedLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.UINT64, values));
  }

  /** Like {@link #fromUnsignedLongs}, with nulls. */
  public static HostColumnVector fromBoxedUnsignedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.UINT64, values));
  }

  /** Makes a FLOAT32 column. */
  public static HostColumnVector fromFloats(float... values) {
    return new HostColumnVector(HostData.copy(DType.FLOAT32, values));
  }

  /** Like {@link #fromFloats}, with nulls. */
  public static HostColumnVector fromBoxedFloats(Float... values) {
    return new HostColumnVector(HostData.boxed(DType.FLOAT32, values));
  }

  /** Makes a FLOAT64 column. */
  public static HostColumnVector fromDoubles(double... values) {
    return new HostColumnVector(HostData.copy(DType.FLOAT64, values));
  }

  /** Like {@link #fromDoubles}, with nulls. */
  public static HostColumnVector fromBoxedDoubles(Double... values) {
    return new HostColumnVector(HostData.boxed(DType.FLOAT64, values));
  }

  /** Makes a TIMESTAMP_DAYS column. */
  public static HostColumnVector daysFromInts(int... values) {
    return new HostColumnVector(HostData.copy(DType.TIMESTAMP_DAYS, values));
  }

  /** Like {@link #daysFromInts}, with nulls. */
  public static HostColumnVector timestampDaysFromBoxedInts(Integer... values) {
    return new HostColumnVector(HostData.boxed(DType.TIMESTAMP_DAYS, values));
  }

  /** Makes a TIMESTAMP_SECONDS column. */
  public static HostColumnVector timestampSecondsFromLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.TIMESTAMP_SECONDS, values));
  }

  /** Like {@link #timestampSecondsFromLongs}, with nulls. */
  public static HostColumnVector timestampSecondsFromBoxedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.TIMESTAMP_SECONDS, values));
  }

  /** Makes a TIMESTAMP_MILLISECONDS column. */
  public static HostColumnVector timestampMilliSecondsFromLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.TIMESTAMP_MILLISECONDS, values));
  }

  /** Like {@link #timestampMilliSecondsFromLongs}, with nulls. */
  public static HostColumnVector timestampMilliSecondsFromBoxedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.TIMESTAMP_MILLISECONDS, values));
  }

  /** Makes a TIMESTAMP_MICROSECONDS column. */
  public static HostColumnVector timestampMicroSecondsFromLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.TIMESTAMP_MICROSECONDS, values));
  }

  /** Like {@link #timestampMicroSecondsFromLongs}, with nulls. */
  public static HostColumnVector timestampMicroSecondsFromBoxedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.TIMESTAMP_MICROSECONDS, values));
  }

  /** Makes a TIMESTAMP_NANOSECONDS column. */
  public static HostColumnVector timestampNanoSecondsFromLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.TIMESTAMP_NANOSECONDS, values));
  }

  /** Like {@link #timestampNanoSecondsFromLongs}, with nulls. */
  public static HostColumnVector timestampNanoSecondsFromBoxedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.TIMESTAMP_NANOSECONDS, values));
  }

  /** Makes a DURATION_DAYS column. */
  public static HostColumnVector durationDaysFromInts(int... values) {
    return new HostColumnVector(HostData.copy(DType.DURATION_DAYS, values));
  }

  /** Like {@link #durationDaysFromInts}, with nulls. */
  public static HostColumnVector durationDaysFromBoxedInts(Integer... values) {
    return new HostColumnVector(HostData.boxed(DType.DURATION_DAYS, values));
  }

  /** Makes a DURATION_SECONDS column. */
  public static HostColumnVector durationSecondsFromLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.DURATION_SECONDS, values));
  }

  /** Like {@link #durationSecondsFromLongs}, with nulls. */
  public static HostColumnVector durationSecondsFromBoxedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.DURATION_SECONDS, values));
  }

  /** Makes a DURATION_MILLISECONDS column. */
  public static HostColumnVector durationMilliSecondsFromLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.DURATION_MILLISECONDS, values));
  }

  /** Like {@link #durationMilliSecondsFromLongs}, with nulls. */
  public static HostColumnVector durationMilliSecondsFromBoxedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.DURATION_MILLISECONDS, values));
  }

  /** Makes a DURATION_MICROSECONDS column. */
  public static HostColumnVector durationMicroSecondsFromLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.DURATION_MICROSECONDS, values));
  }

  /** Like {@link #durationMicroSecondsFromLongs}, with nulls. */
  public static HostColumnVector durationMicroSecondsFromBoxedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.DURATION_MICROSECONDS, values));
  }

  /** Makes a DURATION_NANOSECONDS column. */
  public static HostColumnVector durationNanoSecondsFromLongs(long... values) {
    return new HostColumnVector(HostData.copy(DType.DURATION_NANOSECONDS, values));
  }

  /** Like {@link #durationNanoSecondsFromLongs}, with nulls. */
  public static HostColumnVector durationNanoSecondsFromBoxedLongs(Long... values) {
    return new HostColumnVector(HostData.boxed(DType.DURATION_NANOSECONDS, values));
  }

  /** Makes a DECIMAL32 column from unscaled values. */
  public static HostColumnVector decimalFromInts(int scale, int... values) {
    return new HostColumnVector(HostData.copy(Decimals.type32(scale), values));
  }

  /** Like {@link #decimalFromInts}, with nulls. */
  public static HostColumnVector decimalFromBoxedInts(int scale, Integer... values) {
    return new HostColumnVector(HostData.boxed(Decimals.type32(scale), values));
  }

  /** Makes a DECIMAL64 column from unscaled values. */
  public static HostColumnVector decimalFromLongs(int scale, long... values) {
    return new HostColumnVector(HostData.copy(Decimals.type64(scale), values));
  }

  /** Like {@link #decimalFromLongs}, with nulls. */
  public static HostColumnVector decimalFromBoxedLongs(int scale, Long... values) {
    return new HostColumnVector(HostData.boxed(Decimals.type64(scale), values));
  }

  /** Makes a DECIMAL128 column from unscaled values, which may be null. */
  public static HostColumnVector decimalFromBigIntegers(int scale, BigInteger... values) {
    return new HostColumnVector(HostData.boxed(Decimals.type128(scale), values));
  }

  /** Makes a decimal column by rounding the values, as they print, to the type's scale. */
  public static HostColumnVector decimalFromDoubles(
      DType type, RoundingMode mode, double... values) {
    return new HostColumnVector(HostData.roundedDecimals(type, mode, values));
  }

  /** Makes a column of the narrowest decimal type that holds all the values, which may be null. */
  public static HostColumnVector fromDecimals(BigDecimal... values) {
    return new HostColumnVector(HostData.decimals(values));
  }

  /** Makes a STRING column. Values may be null. */
  public static HostColumnVector fromStrings(String... values) {
    return new HostColumnVector(HostData.boxed(DType.STRING, values));
  }

  /** Makes a STRING column from UTF-8 bytes, taken as they are. Values may be null. */
  public static HostColumnVector fromUTF8Strings(byte[]... values) {
    return new HostColumnVector(HostData.boxed(DType.STRING, values));
  }

  /** Makes a LIST column. Lists and their elements may be null. */
  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only read.
  public static <T> HostColumnVector fromLists(DataType type, List<T>... values) {
    return new HostColumnVector(HostData.nested(DType.LIST, type, values));
  }

  /** Makes a STRUCT column. Structs and their fields may be null. */
  public static HostColumnVector fromStructs(DataType type, StructData... values) {
    return new HostColumnVector(HostData.nested(DType.STRUCT, type, values));
  }

  /** Makes a STRUCT column. Structs and their fields may be null. */
  public static HostColumnVector fromStructs(DataType type, List<StructData> values) {
    return fromStructs(type, Arguments.notNull(values, "values").toArray(new StructData[0]));
  }

  /** Describes the type of a column that is yet to be built. It nests at most 64 deep. */
  public abstract static class DataType extends TypeTree {
    DataType(boolean isNullable, DType type, DataType... children) {
      super(isNullable, type, children);
    }
  }

  /** A fixed-width type or STRING. */
  public static final class BasicType extends DataType {
    /** Describes a column of this type. */
    public BasicType(boolean isNullable, DType type) {
      super(isNullable, type);
      Storage.ofFlat(type);
    }
  }

  /** A LIST of some type. */
  public static final class ListType extends DataType {
    /** Describes lists of these elements. */
    public ListType(boolean isNullable, DataType child) {
      super(isNullable, DType.LIST, Arguments.notNull(child, "child"));
    }
  }

  /** A STRUCT of some fields. */
  public static final class StructType extends DataType {
    /** Describes structs of these fields. */
    public StructType(boolean isNullable, DataType... children) {
      super(isNullable, DType.STRUCT, children);
    }

    /** Describes structs of these fields. */
    public StructType(boolean isNullable, List<DataType> children) {
      this(isNullable, Arguments.notNull(children, "children").toArray(new DataType[0]));
    }
  }

  /** One row of a STRUCT. A field is null, a boxed value, a List or another StructData. */
  public static final class StructData extends StructFields {
    /** Holds these fields. A null array stands for a null struct. */
    public StructData(Object... fields) {
      super(fields == null ? null : fields.clone());
    }

    /** Holds these fields. A null list stands for a null struct. */
    public StructData(List<Object> fields) {
      super(fields == null ? null : fields.toArray());
    }
  }

  /** Builds one column of a known greatest length. It is for one thread. */
  public static final class Builder extends HostColumnBuilder<Builder> {
    private Builder(HostDataWriter writer) {
      super(writer, null);
    }

    @Override
    Builder self() {
      return this;
    }
  }

  /** Builds one column, and grows as rows are appended. It is for one thread. */
  public static final class ColumnBuilder extends HostColumnBuilder<ColumnBuilder> {
    /** Starts with room for about this many rows. */
    public ColumnBuilder(DataType type, long estimatedRows) {
      super(HostDataWriter.growing(type, estimatedRows), null);
    }

    private ColumnBuilder(HostDataWriter writer, ColumnBuilder parent) {
      super(writer, parent);
    }

    /** Returns the builder of a struct's field or, as child 0, of a list's elements. */
    public ColumnBuilder getChild(int index) {
      return new ColumnBuilder(writer().child(index), this);
    }

    /** Appends a list of what was appended to the child since the last list. */
    public ColumnBuilder endList() {
      writer().endList();
      return this;
    }

    /** Appends a struct, after one value was appended to each child. */
    public ColumnBuilder endStruct() {
      writer().endStruct();
      return this;
    }

    /** Appends a row for each list or null. */
    public ColumnBuilder appendLists(List<?>... values) {
      writer().appendAllBoxed(values);
      return this;
    }

    /** Appends a row for each struct or null. */
    public ColumnBuilder appendStructValues(StructData... values) {
      writer().appendAllBoxed(values);
      return this;
    }

    @Override
    ColumnBuilder self() {
      return this;
    }
  }
}
