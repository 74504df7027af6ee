package dev.warpfold;

import java.util.function.Function;

/** Joins that give gather maps. */
final class NativeJoins {
  static final int INNER = 0;
  static final int LEFT = 1;
  static final int FULL = 2;

  private NativeJoins() {}

  /** Builds a table of the right keys for one call. */
  static <T> T once(Table rightKeys, boolean nullsEqual, Function<HashJoin, T> join) {
    try (HashJoin right = new HashJoin(Arguments.notNull(rightKeys, "rightKeys"), nullsEqual)) {
      return join.apply(right);
    }
  }

  static GatherMap[] maps(Table left, HashJoin right, int kind) {
    ColumnVector[] maps =
        Results.vectors(probe(left, right, (keys, table) -> gatherMaps(keys, table, kind)));
    return new GatherMap[] {new GatherMap(maps[0]), new GatherMap(maps[1])};
  }

  static GatherMap[] maps(Table left, HashJoin right, int kind, long claimedRows) {
    GatherMap[] maps = maps(left, right, kind);
    long rows = maps[0].getRowCount();
    if (rows != claimedRows) {
      maps[0].close();
      maps[1].close();
      throw new IllegalArgumentException(
          "outputRowCount is " + claimedRows + "; the join has " + rows + " rows");
    }
    return maps;
  }

  static long rowCount(Table left, HashJoin right, int kind) {
    return probe(left, right, (keys, table) -> countRows(keys, table, kind));
  }

  static GatherMap[] innerDistinct(Table left, HashJoin right) {
    return maps(left, right.withHandle(table -> {
      checkDistinct(table);
      return right;
    }), INNER);
  }

  static GatherMap leftDistinct(Table left, HashJoin right) {
    return new GatherMap(Results.vector(probe(left, right, NativeJoins::distinctMap)));
  }

  static GatherMap filter(Table left, Table right, boolean nullsEqual, boolean keepsMatched) {
    Arguments.notNull(right, "rightKeys");
    return new GatherMap(Results.vector(NativeTables.withHandles(left, ours -> NativeTables
        .withHandles(right, theirs -> filterMap(ours, theirs, nullsEqual, keepsMatched)))));
  }

  private static <T> T probe(Table left, HashJoin right, Probe<T> probe) {
    return Arguments.notNull(right, "rightHash")
        .withHandle(table -> NativeTables.withHandles(left, keys -> probe.run(keys, table)));
  }

  private interface Probe<T> {
    T run(long[] keys, long table);
  }

  static native long create(long[] keys, boolean nullsEqual);

  static native void release(long table);

  private static native void checkDistinct(long table);

  private static native long[] gatherMaps(long[] left, long right, int kind);

  private static native long countRows(long[] left, long right, int kind);

  private static native long[] distinctMap(long[] left, long right);

  private static native long[] filterMap(
      long[] left, long[] right, boolean nullsEqual, boolean keepsMatched);
}
