package dev.warpfold.bench;

import java.util.stream.LongStream;

/** The columns of the reference workloads, as {@code native/bench/src/data.rs} defines them. */
final class ReferenceData {
  static final int GROUPS = 100;

  private ReferenceData() {}

  /** Returns the first number of SplitMix64 seeded with {@code seed}. */
  static long mix(long seed) {
    long z = seed + 0x9E3779B97F4A7C15L;
    z = (z ^ (z >>> 30)) * 0xBF58476D1CE4E5B9L;
    z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
    return z ^ (z >>> 31);
  }

  static LongStream groupIds(int rows) {
    return draw(1, GROUPS, rows);
  }

  static LongStream longs(int rows) {
    return draw(2, 2_000_000, rows).map(value -> value - 1_000_000);
  }

  /** Returns the column of doubles, multiplied by a million. */
  static LongStream millionths(int rows) {
    return draw(3, 100_000_000, rows);
  }

  private static LongStream draw(long stream, long bound, int rows) {
    return LongStream.range(0, rows)
        .parallel()
        .map(row -> Long.remainderUnsigned(mix(row + (stream << 40)), bound));
  }
}
