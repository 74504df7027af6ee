package dev.warpfold;

/** Functions of strings. */
final class NativeStrings {
  private NativeStrings() {}

  static byte[] bytesOf(Scalar text, String name) {
    if (!Arguments.notNull(text, name).getType().equals(DType.STRING) || !text.isValid()) {
      throw new IllegalArgumentException(name + " is " + text + "; it must be a valid STRING");
    }
    return text.getUTF8();
  }

  static ColumnVector[] containsEach(Operable strings, ColumnView parts) {
    if (!parts.valueType().equals(DType.STRING) || parts.getNullCount() > 0) {
      throw new IllegalArgumentException("parts is " + parts + "; it must be STRING with no nulls");
    }
    HostData texts = NativeTransfers.download(parts);
    try (CloseableArray<ColumnVector> results = CloseableArray.wrap(new ColumnVector[texts.rows])) {
      for (int i = 0; i < texts.rows; i++) {
        byte[] part = texts.getUtf8(i);
        results.set(i, strings.derive(handle -> contains(handle, part)));
      }
      return results.release();
    }
  }

  static native long[] startsWith(long column, byte[] part);

  static native long[] endsWith(long column, byte[] part);

  static native long[] contains(long column, byte[] part);

  static native long[] like(long column, byte[] pattern, byte[] escape);

  static native long[] charLengths(long column);

  static native long[] substring(long column, int start, int end);

  static native long[] substringBy(long column, long starts, long ends);
}
