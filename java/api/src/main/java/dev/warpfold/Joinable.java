package dev.warpfold;

/**
 * The joins of a {@link Table} of left keys. Both sides' keys have the same types. A pair of maps
 * is the left's and then the right's, in the order of the left's rows and then of the right's. The
 * caller closes each map. A join of over 2^31 - 1 rows is refused before its maps are allocated,
 * with {@link CudfColumnSizeOverflowException}.
 */
abstract class Joinable {
  abstract Table self();

  /** Returns each pair of rows whose keys are equal. */
  public GatherMap[] innerJoinGatherMaps(Table rightKeys, boolean compareNullsEqual) {
    return NativeJoins.once(rightKeys, compareNullsEqual, this::innerJoinGatherMaps);
  }

  /** Like {@link #innerJoinGatherMaps(Table, boolean)}, with a table that is already built. */
  public GatherMap[] innerJoinGatherMaps(HashJoin rightHash) {
    return NativeJoins.maps(self(), rightHash, NativeJoins.INNER);
  }

  /** Like {@link #innerJoinGatherMaps(HashJoin)}. The count is checked, and saves no time. */
  public GatherMap[] innerJoinGatherMaps(HashJoin rightHash, long outputRowCount) {
    return NativeJoins.maps(self(), rightHash, NativeJoins.INNER, outputRowCount);
  }

  /** Like {@link #innerJoinGatherMaps(Table, boolean)}. Right keys that repeat are refused. */
  public GatherMap[] innerDistinctJoinGatherMaps(Table rightKeys, boolean compareNullsEqual) {
    return NativeJoins.once(
        rightKeys, compareNullsEqual, right -> NativeJoins.innerDistinct(self(), right));
  }

  /** Returns the rows of an inner join, however many. */
  public long innerJoinRowCount(HashJoin rightHash) {
    return NativeJoins.rowCount(self(), rightHash, NativeJoins.INNER);
  }

  /** Returns each pair of rows whose keys are equal, and each left row that has no match. */
  public GatherMap[] leftJoinGatherMaps(Table rightKeys, boolean compareNullsEqual) {
    return NativeJoins.once(rightKeys, compareNullsEqual, this::leftJoinGatherMaps);
  }

  /** Like {@link #leftJoinGatherMaps(Table, boolean)}, with a table that is already built. */
  public GatherMap[] leftJoinGatherMaps(HashJoin rightHash) {
    return NativeJoins.maps(self(), rightHash, NativeJoins.LEFT);
  }

  /** Like {@link #leftJoinGatherMaps(HashJoin)}. The count is checked, and saves no time. */
  public GatherMap[] leftJoinGatherMaps(HashJoin rightHash, long outputRowCount) {
    return NativeJoins.maps(self(), rightHash, NativeJoins.LEFT, outputRowCount);
  }

  /** Returns the right's row for each of the left's. Right keys that repeat are refused. */
  public GatherMap leftDistinctJoinGatherMap(Table rightKeys, boolean compareNullsEqual) {
    return NativeJoins.once(
        rightKeys, compareNullsEqual, right -> NativeJoins.leftDistinct(self(), right));
  }

  /** Returns the rows of a left join, however many. */
  public long leftJoinRowCount(HashJoin rightHash) {
    return NativeJoins.rowCount(self(), rightHash, NativeJoins.LEFT);
  }

  /** Returns the rows of a left join, and then each right row that has no match. */
  public GatherMap[] fullJoinGatherMaps(Table rightKeys, boolean compareNullsEqual) {
    return NativeJoins.once(rightKeys, compareNullsEqual, this::fullJoinGatherMaps);
  }

  /** Like {@link #fullJoinGatherMaps(Table, boolean)}, with a table that is already built. */
  public GatherMap[] fullJoinGatherMaps(HashJoin rightHash) {
    return NativeJoins.maps(self(), rightHash, NativeJoins.FULL);
  }

  /** Like {@link #fullJoinGatherMaps(HashJoin)}. The count is checked, and saves no time. */
  public GatherMap[] fullJoinGatherMaps(HashJoin rightHash, long outputRowCount) {
    return NativeJoins.maps(self(), rightHash, NativeJoins.FULL, outputRowCount);
  }

  /** Returns the rows of a full join, however many. */
  public long fullJoinRowCount(HashJoin rightHash) {
    return NativeJoins.rowCount(self(), rightHash, NativeJoins.FULL);
  }

  /** Returns the left rows that have a match. */
  public GatherMap leftSemiJoinGatherMap(Table rightKeys, boolean compareNullsEqual) {
    return NativeJoins.filter(self(), rightKeys, compareNullsEqual, true);
  }

  /** Returns the left rows that have no match. */
  public GatherMap leftAntiJoinGatherMap(Table rightKeys, boolean compareNullsEqual) {
    return NativeJoins.filter(self(), rightKeys, compareNullsEqual, false);
  }
}
