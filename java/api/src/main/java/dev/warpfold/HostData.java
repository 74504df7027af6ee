package dev.warpfold;

import dev.warpfold.HostColumnVector.BasicType;
import dev.warpfold.HostColumnVector.DataType;
import dev.warpfold.HostColumnVector.ListType;
import dev.warpfold.HostColumnVector.StructData;
import dev.warpfold.HostColumnVector.StructType;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

/**
 * The immutable contents of a column on the Java heap, in the layout the backends use, so that
 * each array crosses JNI in one piece. The arrays may be longer than the rows need.
 */
final class HostData {
  final DType type;
  final int rows;
  final int nullCount;

  /** A primitive array, as the type's {@link Storage} says; null for a list or struct. */
  final Object values;

  /** Where each string or list starts, then where the last one ends; null for other types. */
  final int[] offsets;

  /** One bit for each row, lowest first, set if the row is valid; null if none is null. */
  final byte[] validity;

  /** A struct's fields, or a list's elements. */
  final HostData[] children;

  HostData(
      DType type, int rows, Object values, int[] offsets, byte[] validity, HostData... children) {
    this.children = children;
    this.type = type;
    this.rows = rows;
    this.values = values;
    this.offsets = offsets;
    this.nullCount = validity == null ? 0 : Bitmaps.countClear(validity, rows);
    this.validity = nullCount == 0 ? null : validity;
  }

  /** Wraps a primitive array without copying it, for data that is uploaded at once. */
  static HostData borrow(DType type, Object values) {
    int rows = Array.getLength(Arguments.notNull(values, "values"));
    return new HostData(type, rows, values, null, null);
  }

  /** Copies a primitive array. */
  static HostData copy(DType type, Object values) {
    HostDataWriter writer = writerFor(type, values);
    writer.appendArray(type.storage(), values);
    return writer.finish();
  }

  static HostData booleans(boolean[] values) {
    HostDataWriter writer = writerFor(DType.BOOL8, values);
    for (boolean value : values) {
      writer.appendBoolean(value);
    }
    return writer.finish();
  }

  /** Takes whatever {@link HostDataWriter#appendBoxed} does. */
  static HostData boxed(DType type, Object[] values) {
    HostDataWriter writer = writerFor(type, values);
    writer.appendAllBoxed(values);
    return writer.finish();
  }

  /** As {@link #boxed}, for a type that must be a list or a struct, as {@code expected} says. */
  static HostData nested(DType expected, DataType type, Object[] values) {
    if (!Arguments.notNull(type, "type").getType().equals(expected)) {
      throw new IllegalArgumentException("type is " + type + "; it must be a " + expected);
    }
    int rows = Arguments.notNull(values, "values").length;
    HostDataWriter writer = HostDataWriter.growing(type, rows);
    writer.appendAllBoxed(values);
    return writer.finish();
  }

  static HostData decimals(BigDecimal[] values) {
    return boxed(Decimals.commonType(values), values);
  }

  static HostData roundedDecimals(DType type, RoundingMode mode, double[] values) {
    HostDataWriter writer = writerFor(type, values);
    for (double value : values) {
      writer.appendDecimal(Decimals.fromDouble(value), mode);
    }
    return writer.finish();
  }

  /** Takes finite doubles or decimal text, and nulls. */
  static HostData roundedDecimals(DType type, RoundingMode mode, Object[] values) {
    HostDataWriter writer = writerFor(type, values);
    for (Object value : values) {
      if (value == null) {
        writer.appendNull();
      } else if (value instanceof Double) {
        writer.appendDecimal(Decimals.fromDouble((Double) value), mode);
      } else {
        writer.appendDecimal(new BigDecimal((String) value), mode);
      }
    }
    return writer.finish();
  }

  private static HostDataWriter writerFor(DType type, Object array) {
    return HostDataWriter.fixed(type, Array.getLength(Arguments.notNull(array, "values")));
  }

  DataType dataType() {
    DataType[] below = new DataType[children.length];
    Arrays.setAll(below, i -> children[i].dataType());
    if (type.equals(DType.LIST)) {
      return new ListType(true, below[0]);
    }
    return type.equals(DType.STRUCT) ? new StructType(true, below) : new BasicType(true, type);
  }

  boolean isNull(int row) {
    return validity != null && !Bitmaps.isSet(validity, row);
  }

  boolean getBoolean(int row) {
    checkReadable(type.equals(DType.BOOL8), "boolean");
    return getByte(row) != 0;
  }

  byte getByte(int row) {
    checkReadable(type.isBackedByByte(), "byte");
    return ((byte[]) values)[row];
  }

  short getShort(int row) {
    checkReadable(type.isBackedByShort(), "short");
    return ((short[]) values)[row];
  }

  int getInt(int row) {
    checkReadable(type.isBackedByInt(), "int");
    return ((int[]) values)[row];
  }

  long getLong(int row) {
    checkReadable(type.isBackedByLong(), "long");
    return ((long[]) values)[row];
  }

  float getFloat(int row) {
    checkReadable(type.storage() == Storage.FLOAT, "float");
    return ((float[]) values)[row];
  }

  double getDouble(int row) {
    checkReadable(type.storage() == Storage.DOUBLE, "double");
    return ((double[]) values)[row];
  }

  BigDecimal getBigDecimal(int row) {
    checkReadable(type.isDecimalType(), "BigDecimal");
    if (type.storage() == Storage.INT128) {
      long[] halves = (long[]) values;
      return Decimals.toBigDecimal(Decimals.join(halves[2 * row], halves[2 * row + 1]), type);
    }
    long unscaled = type.isBackedByInt() ? getInt(row) : getLong(row);
    return Decimals.toBigDecimal(BigInteger.valueOf(unscaled), type);
  }

  byte[] getUtf8(int row) {
    checkReadable(type.equals(DType.STRING), "UTF-8");
    return Arrays.copyOfRange((byte[]) values, offsets[row], offsets[row + 1]);
  }

  String getString(int row) {
    checkReadable(type.equals(DType.STRING), "String");
    int length = offsets[row + 1] - offsets[row];
    return new String((byte[]) values, offsets[row], length, StandardCharsets.UTF_8);
  }

  /** Where a list starts, or with {@code index} one past its row, where it ends. */
  int getListOffset(int index) {
    checkReadable(type.equals(DType.LIST), "a list");
    return offsets[index];
  }

  List<Object> getList(int row) {
    checkReadable(type.equals(DType.LIST), "a list");
    return isNull(row) ? null : new ArrayList<>(Arrays.asList(parts(row, HostData::getElement)));
  }

  StructData getStruct(int row) {
    checkReadable(type.equals(DType.STRUCT), "a struct");
    return isNull(row) ? null : new StructData(parts(row, HostData::getElement));
  }

  /** The row as a caller sees it inside a list or struct. */
  Object getElement(int row) {
    if (type.isNestedType()) {
      return type.equals(DType.LIST) ? getList(row) : getStruct(row);
    }
    return type.equals(DType.STRING) && !isNull(row) ? getString(row) : getBoxed(row);
  }

  /** A list's elements or a struct's fields. */
  private Object[] parts(int row, BiFunction<HostData, Integer, Object> read) {
    boolean isList = offsets != null;
    Object[] parts = new Object[isList ? offsets[row + 1] - offsets[row] : children.length];
    for (int i = 0; i < parts.length; i++) {
      parts[i] = isList ? read.apply(children[0], offsets[row] + i) : read.apply(children[i], row);
    }
    return parts;
  }

  /** The row in a form that {@link HostDataWriter#appendBoxed} takes back unchanged. */
  Object getBoxed(int row) {
    if (isNull(row)) {
      return null;
    }
    if (type.isNestedType()) {
      return parts(row, HostData::getBoxed);
    }
    if (type.isDecimalType()) {
      return getBigDecimal(row);
    }
    if (type.equals(DType.BOOL8)) {
      return getBoolean(row);
    }
    return offsets != null ? getUtf8(row) : Array.get(values, row);
  }

  /** A new primitive array of all rows. A null takes the one element of {@code forNull}, if any. */
  Object toArray(Storage storage, String javaType, Object forNull) {
    checkReadable(type.storage() == storage, javaType);
    Object copy = storage.newArray(rows);
    System.arraycopy(values, 0, copy, 0, rows);
    for (int row = 0; validity != null && row < rows; row++) {
      if (isNull(row)) {
        if (forNull == null) {
          throw new IllegalArgumentException("row " + row + " is null, which " + javaType
              + " cannot hold; pass the value to use for a null");
        }
        System.arraycopy(forNull, 0, copy, row, 1);
      }
    }
    return copy;
  }

  void checkReadable(boolean readable, String javaType) {
    if (!readable) {
      throw new CudfException("a value of type " + type + " cannot be read as " + javaType);
    }
  }
}
