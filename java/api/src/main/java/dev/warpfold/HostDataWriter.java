package dev.warpfold;

import dev.warpfold.HostColumnVector.DataType;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/** Appends rows to the arrays of a {@link HostData}. Every builder and factory writes with it. */
final class HostDataWriter {
  private final DType type;
  private final Storage storage;
  private final boolean grows;
  private final HostDataWriter[] children;
  private int capacity;
  private int rows;
  private Object values;
  private int[] offsets;
  private byte[] validity;

  private HostDataWriter(DType type, int capacity, long stringBytes, boolean grows) {
    this.type = type;
    this.storage = Storage.ofFlat(type);
    this.grows = grows;
    this.capacity = capacity;
    this.children = new HostDataWriter[0];
    if (storage == Storage.UTF8) {
      offsets = new int[Storage.arrayLength(capacity + 1L)];
      values = storage.newArray(stringBytes);
    } else {
      values = storage.newArray((long) capacity * storage.elementsPerRow);
    }
  }

  private HostDataWriter(DataType nested, int capacity) {
    this.type = nested.getType();
    this.storage = Storage.NONE;
    this.grows = true;
    this.capacity = capacity;
    this.children = new HostDataWriter[nested.getNumChildren()];
    Arrays.setAll(children, i -> growing(nested.getChild(i), capacity));
    if (type.equals(DType.LIST)) {
      offsets = new int[Storage.arrayLength(capacity + 1L)];
    }
  }

  /** Refuses more rows than it was made for. */
  static HostDataWriter fixed(DType type, int rows) {
    return new HostDataWriter(type, Arguments.notNegative(rows, "rows"), 0, false);
  }

  static HostDataWriter fixedStrings(int rows, long estimatedBytes) {
    return new HostDataWriter(
        DType.STRING,
        Arguments.notNegative(rows, "rows"),
        Arguments.notNegative(estimatedBytes, "stringBytes"),
        false);
  }

  static HostDataWriter growing(DataType type, long estimatedRows) {
    int capacity = Arguments.notNegative(estimatedRows, "estimatedRows");
    return Arguments.notNull(type, "type").getType().isNestedType()
        ? new HostDataWriter(type, capacity)
        : new HostDataWriter(type.getType(), capacity, 0, true);
  }

  HostDataWriter child(int index) {
    return children[Arguments.index(index, children.length, "index")];
  }

  void endList() {
    checkAccepts(type.equals(DType.LIST), "list");
    reserve(1);
    offsets[++rows] = children[0].rows;
  }

  void endStruct() {
    checkAccepts(type.equals(DType.STRUCT), "struct");
    checkChildrenHave(rows + 1);
    reserve(1);
    rows++;
  }

  void appendBoolean(boolean value) {
    checkAccepts(type.equals(DType.BOOL8), "boolean");
    appendByte((byte) (value ? 1 : 0));
  }

  void appendByte(byte value) {
    int row = claim(Storage.BYTE, "byte");
    ((byte[]) values)[row] = type.equals(DType.BOOL8) && value != 0 ? 1 : value;
  }

  void appendShort(short value) {
    int row = claim(Storage.SHORT, "short");
    ((short[]) values)[row] = value;
  }

  void appendInt(int value) {
    int row = claim(Storage.INT, "int");
    ((int[]) values)[row] = value;
  }

  void appendLong(long value) {
    int row = claim(Storage.LONG, "long");
    ((long[]) values)[row] = value;
  }

  void appendFloat(float value) {
    int row = claim(Storage.FLOAT, "float");
    ((float[]) values)[row] = value;
  }

  void appendDouble(double value) {
    int row = claim(Storage.DOUBLE, "double");
    ((double[]) values)[row] = value;
  }

  void appendDecimal(BigDecimal value, RoundingMode mode) {
    checkAccepts(type.isDecimalType(), "decimal");
    appendUnscaled(Decimals.unscaled(Arguments.notNull(value, "value"), type, mode));
  }

  void appendUnscaled(long value) {
    checkAccepts(type.isDecimalType(), "decimal");
    if (storage == Storage.LONG) {
      appendLong(value);
    } else if (storage == Storage.INT && value == (int) value) {
      appendInt((int) value);
    } else {
      appendUnscaled(BigInteger.valueOf(value));
    }
  }

  void appendUnscaled(BigInteger value) {
    checkAccepts(type.isDecimalType(), "decimal");
    Decimals.checkFits(value, type);
    if (storage == Storage.INT128) {
      int row = claim(storage, "decimal");
      ((long[]) values)[2 * row] = value.longValue();
      ((long[]) values)[2 * row + 1] = value.shiftRight(Long.SIZE).longValue();
    } else {
      appendUnscaled(value.longValue());
    }
  }

  void appendString(String value) {
    appendUtf8(Arguments.notNull(value, "value").getBytes(StandardCharsets.UTF_8));
  }

  void appendUtf8(byte[] value) {
    appendUtf8(value, 0, Arguments.notNull(value, "value").length);
  }

  void appendUtf8(byte[] value, int offset, int length) {
    checkAccepts(storage == Storage.UTF8, "string");
    Arguments.inRange(offset, 0, Arguments.notNull(value, "value").length, "offset");
    Arguments.inRange(length, 0, value.length - offset, "length");
    reserve(1);
    int start = offsets[rows];
    int end = Storage.arrayLength((long) start + length);
    byte[] bytes = (byte[]) values;
    if (end > bytes.length) {
      values = Arrays.copyOf(bytes, grownLength(bytes.length, end, Storage.MAX_ARRAY_LENGTH));
    }
    System.arraycopy(value, offset, values, start, length);
    offsets[++rows] = end;
  }

  /** Appends a primitive array whose elements are of the given storage. */
  void appendArray(Storage elements, Object array) {
    Arguments.notNull(array, "values");
    checkAccepts(storage == elements, array.getClass().getSimpleName());
    if (type.equals(DType.BOOL8)) {
      reserve(((byte[]) array).length);
      for (byte value : (byte[]) array) {
        appendByte(value);
      }
      return;
    }
    int length = Array.getLength(array);
    reserve(length);
    System.arraycopy(array, 0, values, rows, length);
    rows += length;
  }

  /**
   * Appends null, a boxed primitive, a String, the UTF-8 bytes of one, an exact BigDecimal, an
   * unscaled BigInteger, a List, a StructData, or an array of elements or fields.
   */
  void appendBoxed(Object value) {
    if (value == null) {
      appendNull();
    } else if (value instanceof Long) {
      appendLong((Long) value);
    } else if (value instanceof Integer) {
      appendInt((Integer) value);
    } else if (value instanceof Double) {
      appendDouble((Double) value);
    } else if (value instanceof String) {
      appendString((String) value);
    } else if (value instanceof Float) {
      appendFloat((Float) value);
    } else if (value instanceof Short) {
      appendShort((Short) value);
    } else if (value instanceof Byte) {
      appendByte((Byte) value);
    } else if (value instanceof Boolean) {
      appendBoolean((Boolean) value);
    } else if (value instanceof BigDecimal) {
      appendDecimal((BigDecimal) value, RoundingMode.UNNECESSARY);
    } else if (value instanceof BigInteger) {
      appendUnscaled((BigInteger) value);
    } else if (value instanceof byte[]) {
      appendUtf8((byte[]) value);
    } else if (value instanceof StructFields) {
      checkAccepts(type.equals(DType.STRUCT), "struct");
      appendBoxed(((StructFields) value).fields);
    } else if (value instanceof List) {
      checkAccepts(type.equals(DType.LIST), "list");
      appendNested(((List<?>) value).toArray());
    } else {
      checkAccepts(type.isNestedType() && value instanceof Object[], value.getClass().getName());
      appendNested((Object[]) value);
    }
  }

  private void appendNested(Object[] parts) {
    if (type.equals(DType.LIST)) {
      children[0].appendAllBoxed(parts);
      endList();
      return;
    }
    if (parts.length != children.length) {
      throw new IllegalArgumentException(
          "a struct has " + parts.length + " fields where its type has " + children.length);
    }
    for (int i = 0; i < parts.length; i++) {
      children[i].appendBoxed(parts[i]);
    }
    endStruct();
  }

  void appendAllBoxed(Object[] boxed) {
    reserve(Arguments.notNull(boxed, "values").length);
    for (Object value : boxed) {
      appendBoxed(value);
    }
  }

  void appendNull() {
    checkNoRowIsOpen();
    reserve(1);
    setNull(rows);
    if (offsets != null) {
      offsets[rows + 1] = offsets[rows];
    } else {
      for (HostDataWriter field : children) {
        field.appendNull();
      }
    }
    rows++;
  }

  /** The row need not have been appended yet. */
  void setNull(long row) {
    int index = Arguments.index(row, capacity, "row");
    if (validity == null) {
      validity = new byte[0];
      growValidity();
    }
    Bitmaps.clear(validity, index);
  }

  /** Hands over the arrays; the writer must not be used again. */
  HostData finish() {
    checkNoRowIsOpen();
    HostData[] finished = new HostData[children.length];
    Arrays.setAll(finished, i -> children[i].finish());
    return new HostData(type, rows, values, offsets, validity, finished);
  }

  private void checkNoRowIsOpen() {
    checkChildrenHave(offsets == null ? rows : offsets[rows]);
  }

  private void checkChildrenHave(int expected) {
    for (int i = 0; i < children.length; i++) {
      if (children[i].rows != expected) {
        throw new IllegalStateException(
            "child " + i + " has " + children[i].rows + " rows where the " + type + " needs "
                + expected + "; end each row with endList or endStruct");
      }
    }
  }

  /** Returns the next row. It may replace {@link #values}, so read that field afterwards. */
  private int claim(Storage expected, String javaType) {
    checkAccepts(storage == expected, javaType);
    reserve(1);
    return rows++;
  }

  private void reserve(int moreRows) {
    if (moreRows > capacity - rows) {
      grow((long) rows + moreRows);
    }
  }

  private void grow(long neededRows) {
    if (!grows) {
      throw new IllegalStateException(
          "this builder was made for " + capacity + " rows and cannot take " + neededRows);
    }
    if (offsets != null) {
      int needed = Storage.arrayLength(neededRows + 1);
      offsets = Arrays.copyOf(offsets, grownLength(capacity, needed, Storage.MAX_ARRAY_LENGTH));
      capacity = offsets.length - 1;
    } else if (storage == Storage.NONE) {
      capacity = grownLength(capacity, Storage.arrayLength(neededRows), Storage.MAX_ARRAY_LENGTH);
    } else {
      int perRow = storage.elementsPerRow;
      int needed = Storage.arrayLength(neededRows * perRow) / perRow;
      int grownRows = grownLength(capacity, needed, Storage.MAX_ARRAY_LENGTH / perRow);
      Object grown = storage.newArray(grownRows * perRow);
      System.arraycopy(values, 0, grown, 0, rows * perRow);
      values = grown;
      capacity = grownRows;
    }
    if (validity != null) {
      growValidity();
    }
  }

  private void growValidity() {
    int oldLength = validity.length;
    validity = Arrays.copyOf(validity, Bitmaps.byteLength(capacity));
    Arrays.fill(validity, oldLength, validity.length, (byte) 0xff);
  }

  private static int grownLength(int current, int needed, int limit) {
    return (int) Math.min(limit, Math.max(needed, 2L * current));
  }

  private void checkAccepts(boolean accepts, String javaType) {
    if (!accepts) {
      throw new IllegalArgumentException(
          "a column of type " + type + " does not take " + javaType + " values");
    }
  }
}
