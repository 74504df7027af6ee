package dev.warpfold;

/** How the values of a type are laid out in a Java array. */
enum Storage {
  /** The type has no flat array of values. */
  NONE(0, 0),
  BYTE(1, 1),
  SHORT(2, 1),
  INT(4, 1),
  LONG(8, 1),
  FLOAT(4, 1),
  DOUBLE(8, 1),
  /** Two longs for each row, the low half first. */
  INT128(16, 2),
  /** The bytes of all rows end to end, found through offsets. */
  UTF8(0, 0);

  /** JVMs refuse arrays a few elements short of {@link Integer#MAX_VALUE}. */
  static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  final int bytesPerRow;
  final int elementsPerRow;

  Storage(int bytesPerRow, int elementsPerRow) {
    this.bytesPerRow = bytesPerRow;
    this.elementsPerRow = elementsPerRow;
  }

  /** The storage of a type that a host column or a scalar can hold. */
  static Storage ofFlat(DType type) {
    Storage storage = Arguments.notNull(type, "type").storage();
    if (storage == NONE) {
      throw new IllegalArgumentException(
          "type is " + type + "; it must be a fixed-width type or STRING");
    }
    return storage;
  }

  static int arrayLength(long length) {
    if (length > MAX_ARRAY_LENGTH) {
      throw new CudfColumnSizeOverflowException(
          "this host column needs a Java array of " + length + " elements; the most is "
              + MAX_ARRAY_LENGTH);
    }
    return (int) length;
  }

  Object newArray(long elements) {
    int length = arrayLength(elements);
    switch (this) {
      case SHORT:
        return new short[length];
      case INT:
        return new int[length];
      case LONG:
      case INT128:
        return new long[length];
      case FLOAT:
        return new float[length];
      case DOUBLE:
        return new double[length];
      default:
        return new byte[length];
    }
  }
}
