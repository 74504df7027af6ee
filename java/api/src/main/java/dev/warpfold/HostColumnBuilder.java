package dev.warpfold;

import java.math.BigDecimal;
import java.math.RoundingMode;

/**
 * The methods that both builders of {@link HostColumnVector} have. A value must be of the Java type
 * that backs the column, so an INT64 column takes {@code 1L} and refuses {@code 1}.
 *
 * @param <B> the builder, which each method returns so that calls chain
 */
// B has no bound so that it erases to Object: callers in other packages and other JVM languages
// then never have to name this class.
abstract class HostColumnBuilder<B> implements AutoCloseable {
  private final HostColumnBuilder<B> parent;
  private HostDataWriter writer;

  /** The parent is null unless this builds a child of a list or struct. */
  HostColumnBuilder(HostDataWriter writer, HostColumnBuilder<B> parent) {
    this.parent = parent;
    this.writer = writer;
  }

  abstract B self();

  /** Appends to a BOOL8 column. */
  public B append(boolean value) {
    writer().appendBoolean(value);
    return self();
  }

  /** Appends to a column backed by bytes. */
  public B append(byte value) {
    writer().appendByte(value);
    return self();
  }

  /** Appends to a column backed by shorts. */
  public B append(short value) {
    writer().appendShort(value);
    return self();
  }

  /** Appends to a column backed by ints. */
  public B append(int value) {
    writer().appendInt(value);
    return self();
  }

  /** Appends to a column backed by longs. */
  public B append(long value) {
    writer().appendLong(value);
    return self();
  }

  /** Appends to a FLOAT32 column. */
  public B append(float value) {
    writer().appendFloat(value);
    return self();
  }

  /** Appends to a FLOAT64 column. */
  public B append(double value) {
    writer().appendDouble(value);
    return self();
  }

  /** Appends a decimal that the column's scale holds exactly. */
  public B append(BigDecimal value) {
    writer().appendDecimal(value, RoundingMode.UNNECESSARY);
    return self();
  }

  /** Appends a decimal, rounded to the column's scale. */
  public B append(BigDecimal value, RoundingMode mode) {
    writer().appendDecimal(value, mode);
    return self();
  }

  /** Appends to a STRING column. */
  public B append(String value) {
    writer().appendString(value);
    return self();
  }

  /** Appends the UTF-8 bytes of a string. */
  public B appendUTF8String(byte[] value) {
    writer().appendUtf8(value);
    return self();
  }

  /** Appends a string whose UTF-8 bytes are part of an array. */
  public B appendUTF8String(byte[] value, int offset, int length) {
    writer().appendUtf8(value, offset, length);
    return self();
  }

  /** Appends the unscaled value of a decimal of any width that it fits. */
  public B appendUnscaledDecimal(int value) {
    writer().appendUnscaled(value);
    return self();
  }

  /** Appends the unscaled value of a decimal of any width that it fits. */
  public B appendUnscaledDecimal(long value) {
    writer().appendUnscaled(value);
    return self();
  }

  /** Appends a row for each byte. */
  public B appendArray(byte... values) {
    writer().appendArray(Storage.BYTE, values);
    return self();
  }

  /** Appends a row for each short. */
  public B appendArray(short... values) {
    writer().appendArray(Storage.SHORT, values);
    return self();
  }

  /** Appends a row for each int. */
  public B appendArray(int... values) {
    writer().appendArray(Storage.INT, values);
    return self();
  }

  /** Appends a row for each long. */
  public B appendArray(long... values) {
    writer().appendArray(Storage.LONG, values);
    return self();
  }

  /** Appends a row for each float. */
  public B appendArray(float... values) {
    writer().appendArray(Storage.FLOAT, values);
    return self();
  }

  /** Appends a row for each double. */
  public B appendArray(double... values) {
    writer().appendArray(Storage.DOUBLE, values);
    return self();
  }

  /** Appends a row for each Boolean or null. */
  public B appendBoxed(Boolean... values) {
    writer().appendAllBoxed(values);
    return self();
  }

  /** Appends a row for each Byte or null. */
  public B appendBoxed(Byte... values) {
    writer().appendAllBoxed(values);
    return self();
  }

  /** Appends a row for each Short or null. */
  public B appendBoxed(Short... values) {
    writer().appendAllBoxed(values);
    return self();
  }

  /** Appends a row for each Integer or null. */
  public B appendBoxed(Integer... values) {
    writer().appendAllBoxed(values);
    return self();
  }

  /** Appends a row for each Long or null. */
  public B appendBoxed(Long... values) {
    writer().appendAllBoxed(values);
    return self();
  }

  /** Appends a row for each Float or null. */
  public B appendBoxed(Float... values) {
    writer().appendAllBoxed(values);
    return self();
  }

  /** Appends a row for each Double or null. */
  public B appendBoxed(Double... values) {
    writer().appendAllBoxed(values);
    return self();
  }

  /** Appends a row for each BigDecimal or null. */
  public B appendBoxed(BigDecimal... values) {
    writer().appendAllBoxed(values);
    return self();
  }

  /** Appends a row for each String or null. */
  public B appendBoxed(String... values) {
    writer().appendAllBoxed(values);
    return self();
  }

  /** Appends a null. For a struct, it also appends one to each child. */
  public B appendNull() {
    writer().appendNull();
    return self();
  }

  /** Makes a row null. */
  public B setNullAt(long row) {
    writer().setNull(row);
    return self();
  }

  /** Returns the rows appended so far as a column. The builder cannot be used again. */
  public HostColumnVector build() {
    return new HostColumnVector(finish());
  }

  /** Like {@link #build}, with the column copied to the backend. */
  public ColumnVector buildAndPutOnDevice() {
    return NativeTransfers.upload(finish());
  }

  /** Drops whatever was not built. A column that was built stays open. */
  @Override
  public void close() {
    writer = null;
  }

  private HostData finish() {
    if (parent != null) {
      throw new IllegalStateException("a child is built with its parent, not on its own");
    }
    HostData data = writer().finish();
    writer = null;
    return data;
  }

  final HostDataWriter writer() {
    if (parent != null) {
      parent.writer();
    }
    if (writer == null) {
      throw new IllegalStateException("this builder was already built or closed");
    }
    return writer;
  }
}
