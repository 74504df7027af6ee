package dev.warpfold;

/** Bitmaps in byte arrays, lowest bit first. */
final class Bitmaps {
  private Bitmaps() {}

  static int byteLength(int bits) {
    return (int) ((bits + 7L) / Byte.SIZE);
  }

  static boolean isSet(byte[] bitmap, int bit) {
    return (bitmap[bit >> 3] >> (bit & 7) & 1) != 0;
  }

  static void clear(byte[] bitmap, int bit) {
    bitmap[bit >> 3] &= (byte) ~(1 << (bit & 7));
  }

  /** Counts the clear bits among the first {@code bits}. */
  static int countClear(byte[] bitmap, int bits) {
    int wholeBytes = bits >> 3;
    int set = 0;
    for (int i = 0; i < wholeBytes; i++) {
      set += Integer.bitCount(bitmap[i] & 0xff);
    }
    if ((bits & 7) != 0) {
      set += Integer.bitCount(bitmap[wholeBytes] & ((1 << (bits & 7)) - 1));
    }
    return bits - set;
  }
}
