package dev.warpfold;

import dev.warpfold.HostColumnVector.DataType;
import dev.warpfold.HostColumnVector.ListType;
import dev.warpfold.HostColumnVector.StructType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Objects;

/**
 * One typed value, or a typed null, on the Java heap.
 *
 * <p>A getter throws {@link CudfException} if the type is not held in that Java type. A null reads
 * as zero, false or the empty string, so ask {@link #isValid} first.
 */
public final class Scalar implements AutoCloseable, BinaryOperable {
  private final RefCount refCount = new RefCount("Scalar");
  private final HostData row;

  private Scalar(HostData row) {
    this.row = row;
  }

  /** Takes whatever {@link HostDataWriter#appendBoxed} does. */
  static Scalar of(DType type, Object value) {
    return new Scalar(HostData.boxed(type, new Object[] {value}));
  }

  /** Takes a column of one row, and drops whatever lies under a null. */
  static Scalar ofRow(HostData row) {
    // This also refuses a type that nests too deep.
    DataType type = row.dataType();
    return row.isNull(0) ? nullOf(type) : new Scalar(row);
  }

  private static Scalar nullOf(DataType type) {
    HostDataWriter writer = HostDataWriter.growing(type, 1);
    writer.appendNull();
    return new Scalar(writer.finish());
  }

  private static Scalar time(DType type, boolean isOfFamily, String family, Long value) {
    if (!isOfFamily) {
      throw new IllegalArgumentException("type is " + type + "; it must be a " + family);
    }
    if (value != null && type.isBackedByInt()) {
      return of(type, Arguments.inRange(value, Integer.MIN_VALUE, Integer.MAX_VALUE, "value"));
    }
    return of(type, value);
  }

  /** Makes a BOOL8 scalar. */
  public static Scalar fromBool(boolean value) {
    return of(DType.BOOL8, value);
  }

  /** Like {@link #fromBool(boolean)}; the value may be null. */
  public static Scalar fromBool(Boolean value) {
    return of(DType.BOOL8, value);
  }

  /** Makes an INT8 scalar. */
  public static Scalar fromByte(byte value) {
    return of(DType.INT8, value);
  }

  /** Like {@link #fromByte(byte)}; the value may be null. */
  public static Scalar fromByte(Byte value) {
    return of(DType.INT8, value);
  }

  /** Makes an INT16 scalar. */
  public static Scalar fromShort(short value) {
    return of(DType.INT16, value);
  }

  /** Like {@link #fromShort(short)}; the value may be null. */
  public static Scalar fromShort(Short value) {
    return of(DType.INT16, value);
  }

  /** Makes an INT32 scalar. */
  public static Scalar fromInt(int value) {
    return of(DType.INT32, value);
  }

  /** Like {@link #fromInt(int)}; the value may be null. */
  public static Scalar fromInt(Integer value) {
    return of(DType.INT32, value);
  }

  /** Makes an INT64 scalar. */
  public static Scalar fromLong(long value) {
    return of(DType.INT64, value);
  }

  /** Like {@link #fromLong(long)}; the value may be null. */
  public static Scalar fromLong(Long value) {
    return of(DType.INT64, value);
  }

  /** Makes a UINT8 scalar from the bits of the value. */
  public static Scalar fromUnsignedByte(byte value) {
    return of(DType.UINT8, value);
  }

  /** Like {@link #fromUnsignedByte(byte)}; the value may be null. */
  public static Scalar fromUnsignedByte(Byte value) {
    return of(DType.UINT8, value);
  }

  /** Makes a UINT16 scalar from the bits of the value. */
  public static Scalar fromUnsignedShort(short value) {
    return of(DType.UINT16, value);
  }

  /** Like {@link #fromUnsignedShort(short)}; the value may be null. */
  public static Scalar fromUnsignedShort(Short value) {
    return of(DType.UINT16, value);
  }

  /** Makes a UINT32 scalar from the bits of the value. */
  public static Scalar fromUnsignedInt(int value) {
    return of(DType.UINT32, value);
  }

  /** Like {@link #fromUnsignedInt(int)}; the value may be null. */
  public static Scalar fromUnsignedInt(Integer value) {
    return of(DType.UINT32, value);
  }

  /** Makes a UINT64 scalar from the bits of the value. */
  public static Scalar fromUnsignedLong(long value) {
    return of(DType.UINT64, value);
  }

  /** Like {@link #fromUnsignedLong(long)}; the value may be null. */
  public static Scalar fromUnsignedLong(Long value) {
    return of(DType.UINT64, value);
  }

  /** Makes a FLOAT32 scalar. */
  public static Scalar fromFloat(float value) {
    return of(DType.FLOAT32, value);
  }

  /** Like {@link #fromFloat(float)}; the value may be null. */
  public static Scalar fromFloat(Float value) {
    return of(DType.FLOAT32, value);
  }

  /** Makes a FLOAT64 scalar. */
  public static Scalar fromDouble(double value) {
    return of(DType.FLOAT64, value);
  }

  /** Like {@link #fromDouble(double)}; the value may be null. */
  public static Scalar fromDouble(Double value) {
    return of(DType.FLOAT64, value);
  }

  /** Makes a TIMESTAMP_DAYS scalar. */
  public static Scalar timestampDaysFromInt(int value) {
    return of(DType.TIMESTAMP_DAYS, value);
  }

  /** Like {@link #timestampDaysFromInt(int)}; the value may be null. */
  public static Scalar timestampDaysFromInt(Integer value) {
    return of(DType.TIMESTAMP_DAYS, value);
  }

  /** Makes a DURATION_DAYS scalar. */
  public static Scalar durationDaysFromInt(int value) {
    return of(DType.DURATION_DAYS, value);
  }

  /** Like {@link #durationDaysFromInt(int)}; the value may be null. */
  public static Scalar durationDaysFromInt(Integer value) {
    return of(DType.DURATION_DAYS, value);
  }

  /** Makes a timestamp of any unit. A number of days must fit an int. */
  public static Scalar timestampFromLong(DType type, long value) {
    return timestampFromLong(type, Long.valueOf(value));
  }

  /** Like {@link #timestampFromLong(DType, long)}; the value may be null. */
  public static Scalar timestampFromLong(DType type, Long value) {
    return time(type, Arguments.notNull(type, "type").isTimestampType(), "timestamp", value);
  }

  /** Makes a duration of any unit. A number of days must fit an int. */
  public static Scalar durationFromLong(DType type, long value) {
    return durationFromLong(type, Long.valueOf(value));
  }

  /** Like {@link #durationFromLong(DType, long)}; the value may be null. */
  public static Scalar durationFromLong(DType type, Long value) {
    return time(type, Arguments.notNull(type, "type").isDurationType(), "duration", value);
  }

  /** Makes a STRING scalar; the value may be null. */
  public static Scalar fromString(String value) {
    return of(DType.STRING, value);
  }

  /** Makes a DECIMAL32 scalar. */
  public static Scalar fromDecimal(int scale, int unscaledValue) {
    return of(Decimals.type32(scale), unscaledValue);
  }

  /** Makes a DECIMAL64 scalar. */
  public static Scalar fromDecimal(int scale, long unscaledValue) {
    return of(Decimals.type64(scale), unscaledValue);
  }

  /** Makes a DECIMAL128 scalar; the value may be null. */
  public static Scalar fromDecimal(int scale, BigInteger unscaledValue) {
    return of(Decimals.type128(scale), unscaledValue);
  }

  /** Makes a scalar of the narrowest decimal type that fits. Null gives a null DECIMAL64. */
  public static Scalar fromDecimal(BigDecimal value) {
    return of(value == null ? Decimals.type64(0) : DType.fromJavaBigDecimal(value), value);
  }

  /** Makes a null of a fixed-width type or STRING. */
  public static Scalar fromNull(DType type) {
    return of(type, null);
  }

  /** Makes a LIST scalar whose elements are a copy of the column's rows. */
  public static Scalar listFromColumnView(ColumnView list) {
    HostData elements = NativeTransfers.download(Arguments.notNull(list, "list"));
    return ofRow(new HostData(DType.LIST, 1, null, new int[] {0, elements.rows}, null, elements));
  }

  /** Makes a null LIST of these elements. */
  public static Scalar listFromNull(DataType elementType) {
    return nullOf(new ListType(true, elementType));
  }

  /** Makes a STRUCT scalar whose fields are copies of columns of one row. */
  public static Scalar structFromColumnViews(ColumnView... columns) {
    try (ColumnVector struct = ColumnVector.makeStruct(1, columns)) {
      return struct.getScalarElement(0);
    }
  }

  /** Makes a null STRUCT of these fields. */
  public static Scalar structFromNull(DataType... fieldTypes) {
    return nullOf(new StructType(true, fieldTypes));
  }

  /** Returns the type of the value. */
  @Override
  public DType getType() {
    return data().type;
  }

  /** Returns false for a null. */
  public boolean isValid() {
    return !data().isNull(0);
  }

  /** Returns the value of a BOOL8. */
  public boolean getBoolean() {
    return data().getBoolean(0);
  }

  /** Returns the value of a type backed by a byte. */
  public byte getByte() {
    return data().getByte(0);
  }

  /** Returns the value of a type backed by a short. */
  public short getShort() {
    return data().getShort(0);
  }

  /** Returns the value of a type backed by an int; for a DECIMAL32, the unscaled value. */
  public int getInt() {
    return data().getInt(0);
  }

  /** Returns the value of a type backed by a long; for a DECIMAL64, the unscaled value. */
  public long getLong() {
    return data().getLong(0);
  }

  /** Returns the value of a FLOAT32. */
  public float getFloat() {
    return data().getFloat(0);
  }

  /** Returns the value of a FLOAT64. */
  public double getDouble() {
    return data().getDouble(0);
  }

  /** Returns the value of a decimal. */
  public BigDecimal getBigDecimal() {
    return data().getBigDecimal(0);
  }

  /** Returns the value of a STRING. */
  public String getJavaString() {
    return data().getString(0);
  }

  /** Returns the value of a STRING as a copy of its bytes. */
  public byte[] getUTF8() {
    return data().getUtf8(0);
  }

  /** Returns the elements of a LIST as a new column, which is empty for a null. */
  public ColumnView getListAsColumnView() {
    data().checkReadable(row.type.equals(DType.LIST), "a list");
    return NativeTransfers.upload(row.children[0]);
  }

  /** Returns the fields of a STRUCT as new columns of one row, which are null for a null. */
  public ColumnView[] getChildrenFromStructScalar() {
    data().checkReadable(row.type.equals(DType.STRUCT), "a struct");
    ColumnVector[] fields = NativeTransfers.uploadAll(row.children);
    return Arrays.copyOf(fields, fields.length, ColumnView[].class);
  }

  @Override
  public ColumnVector binaryOp(BinaryOp op, BinaryOperable rhs, DType outType) {
    return binaryOp(op, rhs, outType, Settings.overflow());
  }

  /** Adds a reference, which needs a {@link #close} of its own, and returns this scalar. */
  public Scalar incRefCount() {
    refCount.retain();
    return this;
  }

  /** Drops one reference. */
  @Override
  public void close() {
    refCount.release();
  }

  /** Compares type and value, also after closing. NaN equals NaN; 0.0 does not equal -0.0. */
  @Override
  public boolean equals(Object other) {
    if (!(other instanceof Scalar)) {
      return false;
    }
    HostData that = ((Scalar) other).row;
    return row.dataType().toString().equals(that.dataType().toString())
        && Objects.deepEquals(row.getBoxed(0), that.getBoxed(0));
  }

  @Override
  public int hashCode() {
    return Arrays.deepHashCode(new Object[] {row.type, row.getBoxed(0)});
  }

  @Override
  public String toString() {
    return "Scalar(" + row.dataType() + ", " + row.getElement(0) + ")";
  }

  /** The value as a column of one row. */
  HostData data() {
    refCount.checkOpen();
    return row;
  }
}
