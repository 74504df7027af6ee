package dev.warpfold;

import dev.warpfold.HostColumnVector.DataType;
import dev.warpfold.HostColumnVector.StructData;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.Consumer;

/**
 * A reference-counted column in the backend's memory. One that is never closed is freed and
 * reported when it is collected, with its allocation site if {@code warpfold.debug} is true.
 */
public final class ColumnVector extends ColumnView {
  ColumnVector(Results.Column column) {
    super(column);
  }

  /** Adds a reference, which needs a {@link #close} of its own, and returns this column. */
  public ColumnVector incRefCount() {
    refCount.retain();
    return this;
  }

  /** Returns the number of references, which is 0 once the column is closed. */
  public int getRefCount() {
    return refCount.get();
  }

  /** Returns whether any row is null. */
  public boolean hasNulls() {
    return getNullCount() > 0;
  }

  /** Returns whether the column has a null mask. It may have one and no nulls. */
  public boolean hasValidityVector() {
    return hasMask();
  }

  /** The same as {@link #incRefCount}: nothing is copied. */
  @Override
  public ColumnVector copyToColumnVector() {
    return incRefCount();
  }

  /** Makes a column of the rows, at most this many, that {@code init} appends. */
  public static ColumnVector build(DType type, int rows, Consumer<HostColumnVector.Builder> init) {
    try (HostColumnVector host = HostColumnVector.build(type, rows, init)) {
      return host.copyToDevice();
    }
  }

  /** Makes a column with no rows. */
  public static ColumnVector empty(DataType type) {
    return new HostColumnVector.ColumnBuilder(type, 0).buildAndPutOnDevice();
  }

  /** Makes a column with one value, or a null, in every row. */
  public static ColumnVector fromScalar(Scalar value, int rows) {
    try (ColumnVector oneRow = NativeTransfers.upload(Arguments.notNull(value, "value").data())) {
      return oneRow.derive(handle -> NativeColumns.repeat(handle, rows));
    }
  }

  /** Makes row i {@code first + i * step}. Both are valid and of one type. Integers wrap. */
  public static ColumnVector sequence(Scalar first, Scalar step, int rows) {
    return NativeColumns.sequence(first, step, rows);
  }

  /** Copies one or more columns of one type, end to end, into a new one. */
  public static ColumnVector concatenate(ColumnView... columns) {
    ColumnView[] parts = Arguments.copyWithoutNulls(columns, "columns");
    return NativeColumns.concatenate(Arguments.notEmpty(parts, "columns"))[0];
  }

  /** Makes a STRUCT without nulls from one or more columns of one length, sharing their memory. */
  public static ColumnVector makeStruct(ColumnView... columns) {
    ColumnView[] fields = Arguments.copyWithoutNulls(columns, "columns");
    return NativeNested.makeStruct(Arguments.notEmpty(fields, "columns")[0].getRowCount(), fields);
  }

  /** Like {@link #makeStruct(ColumnView...)}; there may be no columns. */
  public static ColumnVector makeStruct(long rows, ColumnView... columns) {
    return NativeNested.makeStruct(rows, Arguments.copyWithoutNulls(columns, "columns"));
  }

  /** Makes a BOOL8 column. */
  public static ColumnVector fromBooleans(boolean... values) {
    return NativeTransfers.upload(HostData.booleans(values));
  }

  /** Like {@link #fromBooleans}, with nulls. */
  public static ColumnVector fromBoxedBooleans(Boolean... values) {
    return NativeTransfers.upload(HostData.boxed(DType.BOOL8, values));
  }

  /** Makes a BOOL8 column that is true where the byte is not zero. */
  public static ColumnVector boolFromBytes(byte... values) {
    return NativeTransfers.upload(HostData.copy(DType.BOOL8, values));
  }

  /** Makes an INT8 column. */
  public static ColumnVector fromBytes(byte... values) {
    return NativeTransfers.upload(HostData.borrow(DType.INT8, values));
  }

  /** Like {@link #fromBytes}, with nulls. */
  public static ColumnVector fromBoxedBytes(Byte... values) {
    return NativeTransfers.upload(HostData.boxed(DType.INT8, values));
  }

  /** Makes an INT16 column. */
  public static ColumnVector fromShorts(short... values) {
    return NativeTransfers.upload(HostData.borrow(DType.INT16, values));
  }

  /** Like {@link #fromShorts}, with nulls. */
  public static ColumnVector fromBoxedShorts(Short... values) {
    return NativeTransfers.upload(HostData.boxed(DType.INT16, values));
  }

  /** Makes an INT32 column. */
  public static ColumnVector fromInts(int... values) {
    return NativeTransfers.upload(HostData.borrow(DType.INT32, values));
  }

  /** Like {@link #fromInts}, with nulls. */
  public static ColumnVector fromBoxedInts(Integer... values) {
    return NativeTransfers.upload(HostData.boxed(DType.INT32, values));
  }

  /** Makes an INT64 column. */
  public static ColumnVector fromLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.INT64, values));
  }

  /** Like {@link #fromLongs}, with nulls. */
  public static ColumnVector fromBoxedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.INT64, values));
  }

  /** Makes a UINT8 column from the bits of the values. */
  public static ColumnVector fromUnsignedBytes(byte... values) {
    return NativeTransfers.upload(HostData.borrow(DType.UINT8, values));
  }

  /** Like {@link #fromUnsignedBytes}, with nulls. */
  public static ColumnVector fromBoxedUnsignedBytes(Byte... values) {
    return NativeTransfers.upload(HostData.boxed(DType.UINT8, values));
  }

  /** Makes a UINT16 column from the bits of the values. */
  public static ColumnVector fromUnsignedShorts(short... values) {
    return NativeTransfers.upload(HostData.borrow(DType.UINT16, values));
  }

  /** Like {@link #fromUnsignedShorts}, with nulls. */
  public static ColumnVector fromBoxedUnsignedShorts(Short... values) {
    return NativeTransfers.upload(HostData.boxed(DType.UINT16, values));
  }

  /** Makes a UINT32 column from the bits of the values. */
  public static ColumnVector fromUnsignedInts(int... values) {
    return NativeTransfers.upload(HostData.borrow(DType.UINT32, values));
  }

  /** Like {@link #fromUnsignedInts}, with nulls. */
  public static ColumnVector fromBoxedUnsignedInts(Integer... values) {
    return NativeTransfers.upload(HostData.boxed(DType.UINT32, values));
  }

  /** Makes a UINT64 column from the bits of the values. */
  public static ColumnVector fromUnsignedLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.UINT64, values));
  }

  /** Like {@link #fromUnsignedLongs}, with nulls. */
  public static ColumnVector fromBoxedUnsignedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.UINT64, values));
  }

  /** Makes a FLOAT32 column. */
  public static ColumnVector fromFloats(float... values) {
    return NativeTransfers.upload(HostData.borrow(DType.FLOAT32, values));
  }

  /** Like {@link #fromFloats}, with nulls. */
  public static ColumnVector fromBoxedFloats(Float... values) {
    return NativeTransfers.upload(HostData.boxed(DType.FLOAT32, values));
  }

  /** Makes a FLOAT64 column. */
  public static ColumnVector fromDoubles(double... values) {
    return NativeTransfers.upload(HostData.borrow(DType.FLOAT64, values));
  }

  /** Like {@link #fromDoubles}, with nulls. */
  public static ColumnVector fromBoxedDoubles(Double... values) {
    return NativeTransfers.upload(HostData.boxed(DType.FLOAT64, values));
  }

  /** Makes a TIMESTAMP_DAYS column. */
  public static ColumnVector daysFromInts(int... values) {
    return NativeTransfers.upload(HostData.borrow(DType.TIMESTAMP_DAYS, values));
  }

  /** Like {@link #daysFromInts}, with nulls. */
  public static ColumnVector timestampDaysFromBoxedInts(Integer... values) {
    return NativeTransfers.upload(HostData.boxed(DType.TIMESTAMP_DAYS, values));
  }

  /** Makes a TIMESTAMP_SECONDS column. */
  public static ColumnVector timestampSecondsFromLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.TIMESTAMP_SECONDS, values));
  }

  /** Like {@link #timestampSecondsFromLongs}, with nulls. */
  public static ColumnVector timestampSecondsFromBoxedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.TIMESTAMP_SECONDS, values));
  }

  /** Makes a TIMESTAMP_MILLISECONDS column. */
  public static ColumnVector timestampMilliSecondsFromLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.TIMESTAMP_MILLISECONDS, values));
  }

  /** Like {@link #timestampMilliSecondsFromLongs}, with nulls. */
  public static ColumnVector timestampMilliSecondsFromBoxedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.TIMESTAMP_MILLISECONDS, values));
  }

  /** Makes a TIMESTAMP_MICROSECONDS column. */
  public static ColumnVector timestampMicroSecondsFromLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.TIMESTAMP_MICROSECONDS, values));
  }

  /** Like {@link #timestampMicroSecondsFromLongs}, with nulls. */
  public static ColumnVector timestampMicroSecondsFromBoxedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.TIMESTAMP_MICROSECONDS, values));
  }

  /** Makes a TIMESTAMP_NANOSECONDS column. */
  public static ColumnVector timestampNanoSecondsFromLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.TIMESTAMP_NANOSECONDS, values));
  }

  /** Like {@link #timestampNanoSecondsFromLongs}, with nulls. */
  public static ColumnVector timestampNanoSecondsFromBoxedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.TIMESTAMP_NANOSECONDS, values));
  }

  /** Makes a DURATION_DAYS column. */
  public static ColumnVector durationDaysFromInts(int... values) {
    return NativeTransfers.upload(HostData.borrow(DType.DURATION_DAYS, values));
  }

  /** Like {@link #durationDaysFromInts}, with nulls. */
  public static ColumnVector durationDaysFromBoxedInts(Integer... values) {
    return NativeTransfers.upload(HostData.boxed(DType.DURATION_DAYS, values));
  }

  /** Makes a DURATION_SECONDS column. */
  public static ColumnVector durationSecondsFromLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.DURATION_SECONDS, values));
  }

  /** Like {@link #durationSecondsFromLongs}, with nulls. */
  public static ColumnVector durationSecondsFromBoxedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.DURATION_SECONDS, values));
  }

  /** Makes a DURATION_MILLISECONDS column. */
  public static ColumnVector durationMilliSecondsFromLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.DURATION_MILLISECONDS, values));
  }

  /** Like {@link #durationMilliSecondsFromLongs}, with nulls. */
  public static ColumnVector durationMilliSecondsFromBoxedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.DURATION_MILLISECONDS, values));
  }

  /** Makes a DURATION_MICROSECONDS column. */
  public static ColumnVector durationMicroSecondsFromLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.DURATION_MICROSECONDS, values));
  }

  /** Like {@link #durationMicroSecondsFromLongs}, with nulls. */
  public static ColumnVector durationMicroSecondsFromBoxedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.DURATION_MICROSECONDS, values));
  }

  /** Makes a DURATION_NANOSECONDS column. */
  public static ColumnVector durationNanoSecondsFromLongs(long... values) {
    return NativeTransfers.upload(HostData.borrow(DType.DURATION_NANOSECONDS, values));
  }

  /** Like {@link #durationNanoSecondsFromLongs}, with nulls. */
  public static ColumnVector durationNanoSecondsFromBoxedLongs(Long... values) {
    return NativeTransfers.upload(HostData.boxed(DType.DURATION_NANOSECONDS, values));
  }

  /** Makes a DECIMAL32 column from unscaled values. */
  public static ColumnVector decimalFromInts(int scale, int... values) {
    return NativeTransfers.upload(HostData.borrow(Decimals.type32(scale), values));
  }

  /** Like {@link #decimalFromInts}, with nulls. */
  public static ColumnVector decimalFromBoxedInts(int scale, Integer... values) {
    return NativeTransfers.upload(HostData.boxed(Decimals.type32(scale), values));
  }

  /** Makes a DECIMAL64 column from unscaled values. */
  public static ColumnVector decimalFromLongs(int scale, long... values) {
    return NativeTransfers.upload(HostData.borrow(Decimals.type64(scale), values));
  }

  /** Like {@link #decimalFromLongs}, with nulls. */
  public static ColumnVector decimalFromBoxedLongs(int scale, Long... values) {
    return NativeTransfers.upload(HostData.boxed(Decimals.type64(scale), values));
  }

  /** Makes a DECIMAL128 column from unscaled values, which may be null. */
  public static ColumnVector decimalFromBigInt(int scale, BigInteger... values) {
    return NativeTransfers.upload(HostData.boxed(Decimals.type128(scale), values));
  }

  /** Makes a decimal column by rounding the values, as they print, to the type's scale. */
  public static ColumnVector decimalFromDoubles(DType type, RoundingMode mode, double... values) {
    return NativeTransfers.upload(HostData.roundedDecimals(type, mode, values));
  }

  /** Makes a column of the narrowest decimal type that holds all the values, which may be null. */
  public static ColumnVector fromDecimals(BigDecimal... values) {
    return NativeTransfers.upload(HostData.decimals(values));
  }

  /** Makes a STRING column. Values may be null. */
  public static ColumnVector fromStrings(String... values) {
    return NativeTransfers.upload(HostData.boxed(DType.STRING, values));
  }

  /** Makes a STRING column from UTF-8 bytes, taken as they are. Values may be null. */
  public static ColumnVector fromUTF8Strings(byte[]... values) {
    return NativeTransfers.upload(HostData.boxed(DType.STRING, values));
  }

  /** Makes a LIST column. Lists and their elements may be null. */
  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only read.
  public static <T> ColumnVector fromLists(DataType type, List<T>... values) {
    return NativeTransfers.upload(HostData.nested(DType.LIST, type, values));
  }

  /** Makes a STRUCT column. Structs and their fields may be null. */
  public static ColumnVector fromStructs(DataType type, StructData... values) {
    return NativeTransfers.upload(HostData.nested(DType.STRUCT, type, values));
  }

  /** Makes a STRUCT column. Structs and their fields may be null. */
  public static ColumnVector fromStructs(DataType type, List<StructData> values) {
    return fromStructs(type, Arguments.notNull(values, "values").toArray(new StructData[0]));
  }
}
