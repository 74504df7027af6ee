package dev.warpfold;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A column as primitive Java arrays in Arrow's layout, for engines that fill and read buffers of
 * their own. It copies nothing and holds nothing to close. Each array crosses to or from the
 * backend in one piece, and may be longer than the rows need.
 *
 * <p>Values are a {@code byte[]}, {@code short[]}, {@code int[]}, {@code long[]}, {@code float[]}
 * or {@code double[]}, by the type's width. A DECIMAL128 takes two longs, the low half first. A
 * validity array has a bit for each row, lowest first, which is set if the row is valid; null
 * stands for all set. What a null row holds is arbitrary.
 */
public final class ColumnArrays {
  private final HostData data;

  ColumnArrays(HostData data) {
    this.data = data;
  }

  /** Wraps fixed-width values. */
  public static ColumnArrays ofValues(DType type, int rows, Object values, byte[] validity) {
    Storage storage = Storage.ofFlat(type);
    if (storage == Storage.UTF8) {
      throw new IllegalArgumentException("type is STRING; it must have a fixed width");
    }
    Class<?> expected = storage.newArray(0).getClass();
    if (!expected.isInstance(Arguments.notNull(values, "values"))) {
      throw new IllegalArgumentException(
          "values is a " + values.getClass().getSimpleName() + "; for " + type + " it must be a "
              + expected.getSimpleName());
    }
    checkLength(Array.getLength(values), (long) rows * storage.elementsPerRow, "values");
    return wrap(type, rows, values, null, validity);
  }

  /** Wraps strings of any bytes. The {@code rows + 1} offsets ascend from 0. */
  public static ColumnArrays ofStrings(int rows, byte[] bytes, int[] offsets, byte[] validity) {
    Arguments.notNull(bytes, "bytes");
    return wrap(DType.STRING, rows, bytes, Arguments.notNull(offsets, "offsets"), validity);
  }

  /** Wraps lists. The {@code rows + 1} offsets ascend from 0 to the number of elements. */
  public static ColumnArrays ofLists(
      int rows, ColumnArrays elements, int[] offsets, byte[] validity) {
    HostData child = Arguments.notNull(elements, "elements").data;
    return wrap(DType.LIST, rows, null, Arguments.notNull(offsets, "offsets"), validity, child);
  }

  /** Wraps structs, whose fields have as many rows. */
  public static ColumnArrays ofStructs(int rows, byte[] validity, ColumnArrays... fields) {
    HostData[] children = Arrays.stream(Arguments.copyWithoutNulls(fields, "fields"))
        .map(field -> field.data)
        .toArray(HostData[]::new);
    return wrap(DType.STRUCT, rows, null, null, validity, children);
  }

  /** Copies a column into new arrays. A dictionary comes back decoded. */
  public static ColumnArrays copyOf(ColumnView column) {
    return new ColumnArrays(NativeTransfers.download(Arguments.notNull(column, "column")));
  }

  private static ColumnArrays wrap(
      DType type, int rows, Object values, int[] offsets, byte[] validity, HostData... children) {
    Arguments.notNegative(rows, "rows");
    if (offsets != null) {
      checkLength(offsets.length, rows + 1L, "offsets");
    }
    if (validity != null) {
      checkLength(validity.length, (rows + 7L) / Byte.SIZE, "validity");
    }
    return new ColumnArrays(new HostData(type, rows, values, offsets, validity, children));
  }

  private static void checkLength(int length, long needed, String name) {
    if (length < needed) {
      throw new IllegalArgumentException(
          name + " has " + length + " elements; the rows need " + needed);
    }
  }

  /**
   * Copies the arrays to the backend, after which they may be changed.
   *
   * @throws IllegalArgumentException if offsets or children do not suit the rows or each other
   */
  public ColumnVector copyToDevice() {
    return NativeTransfers.upload(data);
  }

  /** Returns the type. */
  public DType getType() {
    return data.type;
  }

  /** Returns the number of rows. */
  public int getRowCount() {
    return data.rows;
  }

  /** Returns the values or the bytes of strings; null for lists and structs. */
  public Object getValues() {
    return data.values;
  }

  /** Returns where each string or list starts, then where the last ends; null for other types. */
  public int[] getOffsets() {
    return data.offsets;
  }

  /** Returns the validity, or null if no row is null. */
  public byte[] getValidity() {
    return data.validity;
  }

  /** Returns a struct's fields, or a list's elements as its one child. */
  public List<ColumnArrays> getChildren() {
    return Arrays.stream(data.children).map(ColumnArrays::new).collect(Collectors.toList());
  }
}
