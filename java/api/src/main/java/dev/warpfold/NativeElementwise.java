package dev.warpfold;

/** Operations that give one row for each row. They return what {@link Results} reads. */
final class NativeElementwise {
  private NativeElementwise() {}

  static native long[] round(long column, int places, int mode, int overflow);

  static native long[] bitCount(long column);

  static native long[] leadingZeros(long column);

  static native long[] trailingZeros(long column);

  static native long[] cast(long column, long type, int overflow);

  static native long[] isNull(long column);

  static native long[] replaceNulls(long column, long oneRow);
}
