package dev.warpfold;

import java.math.BigDecimal;
import java.util.List;

/**
 * Reads a column on the Java heap.
 *
 * <p>A getter throws {@link CudfException} if the column's type is not held in that Java type, and
 * {@link IllegalArgumentException} if the row is out of range or null. Unsigned integers come back
 * as the signed Java value with the same bits.
 */
public class HostColumnVectorCore implements AutoCloseable {
  final RefCount refCount = new RefCount("HostColumnVector");
  private HostData data;

  HostColumnVectorCore(HostData data) {
    this.data = data;
  }

  /** Returns the type of the values. */
  public DType getType() {
    return data().type;
  }

  /** Returns the number of rows, nulls included. */
  public long getRowCount() {
    return data().rows;
  }

  /** Returns the number of null rows. */
  public long getNullCount() {
    return data().nullCount;
  }

  /** Returns the number of child columns, which is 0 for a flat type. */
  public int getNumChildren() {
    return data().children.length;
  }

  /** Returns a field of a struct or, as child 0, the elements of a list. It need not be closed. */
  public HostColumnVectorCore getChildColumnView(int index) {
    HostData[] children = data().children;
    return new HostColumnVectorCore(children[Arguments.index(index, children.length, "index")]);
  }

  /** Returns whether any row is null. */
  public boolean hasNulls() {
    return getNullCount() > 0;
  }

  /** Returns whether the column has a null mask. A host column has one only if it has nulls. */
  public boolean hasValidityVector() {
    return data().validity != null;
  }

  /** Returns whether a row is null. */
  public boolean isNull(long row) {
    return data().isNull(anyRow(row));
  }

  /** Returns a row of a BOOL8 column. */
  public boolean getBoolean(long row) {
    return data().getBoolean(validRow(row));
  }

  /** Returns a row of a column backed by bytes. */
  public byte getByte(long row) {
    return data().getByte(validRow(row));
  }

  /** Returns a row of a column backed by shorts. */
  public short getShort(long row) {
    return data().getShort(validRow(row));
  }

  /** Returns a row of a column backed by ints; for a DECIMAL32, the unscaled value. */
  public int getInt(long row) {
    return data().getInt(validRow(row));
  }

  /** Returns a row of a column backed by longs; for a DECIMAL64, the unscaled value. */
  public long getLong(long row) {
    return data().getLong(validRow(row));
  }

  /** Returns a row of a FLOAT32 column. */
  public float getFloat(long row) {
    return data().getFloat(validRow(row));
  }

  /** Returns a row of a FLOAT64 column. */
  public double getDouble(long row) {
    return data().getDouble(validRow(row));
  }

  /** Returns a row of a decimal column. */
  public BigDecimal getBigDecimal(long row) {
    return data().getBigDecimal(validRow(row));
  }

  /** Returns a row of a STRING column. */
  public String getJavaString(long row) {
    return data().getString(validRow(row));
  }

  /** Returns a copy of the bytes of a row of a STRING column. */
  public byte[] getUTF8(long row) {
    return data().getUtf8(validRow(row));
  }

  /**
   * Returns a row of a LIST column, or null for a null. An element is null, a boxed primitive, a
   * String, a BigDecimal, a List or a {@link HostColumnVector.StructData}.
   */
  @SuppressWarnings("rawtypes") // As in cuDF, so that callers may assign it to any List.
  public List getList(long row) {
    return data().getList(anyRow(row));
  }

  /** Returns a row of a STRUCT column, or null for a null. Fields are as in {@link #getList}. */
  public HostColumnVector.StructData getStruct(long row) {
    return data().getStruct(anyRow(row));
  }

  /** Returns the row of child 0 at which a list starts. */
  public long getStartListOffset(long row) {
    return data().getListOffset(anyRow(row));
  }

  /** Returns the row of child 0 before which a list ends. */
  public long getEndListOffset(long row) {
    return data().getListOffset(anyRow(row) + 1);
  }

  /**
   * Returns a copy of all rows of a column backed by ints.
   *
   * @throws IllegalArgumentException if a row is null
   */
  public int[] toIntArray() {
    return (int[]) data().toArray(Storage.INT, "int[]", null);
  }

  /** Returns a copy of all rows of a column backed by ints, with {@code forNull} for each null. */
  public int[] toIntArray(int forNull) {
    return (int[]) data().toArray(Storage.INT, "int[]", new int[] {forNull});
  }

  /**
   * Returns a copy of all rows of a column backed by longs.
   *
   * @throws IllegalArgumentException if a row is null
   */
  public long[] toLongArray() {
    return (long[]) data().toArray(Storage.LONG, "long[]", null);
  }

  /** Returns a copy of all rows of a column backed by longs, with {@code forNull} for each null. */
  public long[] toLongArray(long forNull) {
    return (long[]) data().toArray(Storage.LONG, "long[]", new long[] {forNull});
  }

  /**
   * Returns a copy of all rows of a FLOAT64 column.
   *
   * @throws IllegalArgumentException if a row is null
   */
  public double[] toDoubleArray() {
    return (double[]) data().toArray(Storage.DOUBLE, "double[]", null);
  }

  /** Returns a copy of all rows of a FLOAT64 column, with {@code forNull} for each null. */
  public double[] toDoubleArray(double forNull) {
    return (double[]) data().toArray(Storage.DOUBLE, "double[]", new double[] {forNull});
  }

  /** Drops one reference. The last one leaves the arrays to the garbage collector. */
  @Override
  public void close() {
    if (refCount.release()) {
      data = null;
    }
  }

  @Override
  public String toString() {
    HostData open = data;
    String contents = open == null ? "closed" : open.type + ", " + open.rows + " rows";
    return "HostColumnVector(" + contents + ")";
  }

  // A plain field keeps getters cheap in loops. A reader that races with close sees either the
  // immutable data or null, and both are safe.
  final HostData data() {
    HostData open = data;
    if (open == null) {
      throw refCount.closed();
    }
    return open;
  }

  private int anyRow(long row) {
    return Arguments.index(row, data().rows, "row");
  }

  private int validRow(long row) {
    if (isNull(row)) {
      throw new IllegalArgumentException("row " + row + " is null; ask isNull before reading it");
    }
    return (int) row;
  }
}
