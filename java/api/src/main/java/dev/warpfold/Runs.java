package dev.warpfold;

import java.nio.LongBuffer;

/**
 * Reduces runs of equal neighbouring keys in one pass, with no hashing and no sort. Keys come back
 * in run order, so a key with two runs comes back twice. Values 1 to 9 under the keys 1 1 1 2 2 2 3
 * 3 3 have the maxima 3, 6 and 9.
 *
 * <p>Keys may have any type, and are equal as in a group-by: nulls are, and so are all NaNs. An
 * aggregation has its group-by result type. Those that need a whole group at once, such as {@code
 * median} and {@code collectList}, are refused with a {@link CudfException}.
 *
 * <p>With a {@code shape} of up to four dimensions, the values are an array in which dimension 0
 * varies fastest, and each line along dimension {@code dim} is reduced on its own.
 *
 * <p>A {@code nanSubstitute} stands for each NaN among the values. It goes with {@code sum}, {@code
 * product}, {@code min}, {@code max}, {@code any}, {@code all} and the count of non-zero values.
 */
public final class Runs {
  private static final long[] NO_WORDS = {};

  private Runs() {}

  /** Returns a row for each run: its key and its result. */
  public static Table reduceByKey(
      ColumnView keys, ColumnView values, GroupByAggregation aggregation) {
    return reduceByKey(keys, values, aggregation, oneLine(values), 0);
  }

  /** Returns a row for each run, with another value in place of NaN. */
  public static Table reduceByKey(
      ColumnView keys, ColumnView values, GroupByAggregation aggregation, double nanSubstitute) {
    return reduceByKey(keys, values, aggregation, oneLine(values), 0, nanSubstitute);
  }

  /**
   * Reduces along one dimension of an array. The keys are as long as that dimension, and all lines
   * share them. Both columns of the result have the array's shape, with that dimension cut to the
   * number of runs, so each result has its key beside it.
   */
  public static Table reduceByKey(
      ColumnView keys, ColumnView values, GroupByAggregation aggregation, long[] shape, int dim) {
    return byKey(keys, values, request(shape, dim, words(aggregation)));
  }

  /** Reduces along one dimension of an array, with another value in place of NaN. */
  public static Table reduceByKey(
      ColumnView keys,
      ColumnView values,
      GroupByAggregation aggregation,
      long[] shape,
      int dim,
      double nanSubstitute) {
    return byKey(keys, values, request(shape, dim, words(aggregation), nanSubstitute));
  }

  /** Returns each run's key, and as INT32 how many of its values are not zero. NaN is not zero. */
  public static Table countNonZeroByKey(ColumnView keys, ColumnView values) {
    return countNonZeroByKey(keys, values, oneLine(values), 0);
  }

  /** Counts non-zero values, with another value in place of NaN. */
  public static Table countNonZeroByKey(ColumnView keys, ColumnView values, double nanSubstitute) {
    return countNonZeroByKey(keys, values, oneLine(values), 0, nanSubstitute);
  }

  /** Counts non-zero values along one dimension of an array. */
  public static Table countNonZeroByKey(ColumnView keys, ColumnView values, long[] shape, int dim) {
    return byKey(keys, values, request(shape, dim, NO_WORDS));
  }

  /** Counts non-zero values along one dimension of an array, with another value in place of NaN. */
  public static Table countNonZeroByKey(
      ColumnView keys, ColumnView values, long[] shape, int dim, double nanSubstitute) {
    return byKey(keys, values, request(shape, dim, NO_WORDS, nanSubstitute));
  }

  /**
   * Reduces the first {@code lengths[i]} values of line i, and gives null for a length of 0. The
   * lengths are integers, one for each line, laid out as the array is without dimension {@code
   * dim}. So is the result.
   */
  public static ColumnVector raggedReduce(
      ColumnView values,
      long[] shape,
      int dim,
      ColumnView lengths,
      GroupByAggregation aggregation) {
    return ragged(values, lengths, request(shape, dim, words(aggregation)));
  }

  /** Reduces a prefix of each line, with another value in place of NaN. */
  public static ColumnVector raggedReduce(
      ColumnView values,
      long[] shape,
      int dim,
      ColumnView lengths,
      GroupByAggregation aggregation,
      double nanSubstitute) {
    return ragged(values, lengths, request(shape, dim, words(aggregation), nanSubstitute));
  }

  private static long[] oneLine(ColumnView values) {
    return new long[] {Arguments.notNull(values, "values").getRowCount()};
  }

  private static long[] words(GroupByAggregation aggregation) {
    return Arguments.notNull(aggregation, "aggregation").spec.words();
  }

  private static long[] request(long[] shape, int dim, long[] aggregation, double... substitute) {
    if (Arguments.notNull(shape, "shape").length == 0) {
      throw new IllegalArgumentException("the shape is []; use 1 to 4 dimensions");
    }
    LongBuffer words =
        LongBuffer.allocate(3 + shape.length + substitute.length + aggregation.length);
    words.put(dim).put(shape.length).put(shape).put(substitute.length);
    for (double value : substitute) {
      words.put(Double.doubleToLongBits(value));
    }
    return words.put(aggregation).array();
  }

  private static Table byKey(ColumnView keys, ColumnView values, long[] request) {
    return Table.adopt(call(values, Arguments.notNull(keys, "keys"), false, request));
  }

  private static ColumnVector ragged(ColumnView values, ColumnView lengths, long[] request) {
    return call(values, Arguments.notNull(lengths, "lengths"), true, request)[0];
  }

  private static ColumnVector[] call(
      ColumnView values, ColumnView parts, boolean ragged, long[] request) {
    return Results.vectors(Arguments.notNull(values, "values")
        .withHandle(handle -> parts.withHandle(of -> run(handle, of, ragged, request))));
  }

  private static native long[] run(long values, long parts, boolean ragged, long[] request);
}
