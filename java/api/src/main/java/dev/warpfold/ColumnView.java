package dev.warpfold;

import java.lang.ref.Reference;
import java.util.function.LongFunction;

/**
 * An immutable column in the backend's memory. A view keeps its data alive, so the column that it
 * was cut from may be closed first.
 *
 * <p>Each operation returns new columns, which the caller closes. A null row gives a null unless
 * the method says otherwise.
 */
public class ColumnView extends Reducible implements AutoCloseable, BinaryOperable {
  final RefCount refCount = new RefCount("column");
  private final Results.Column column;
  private final Cleanup cleanup;

  ColumnView(Results.Column column) {
    this.column = column;
    this.cleanup = new Cleanup(this, "column", column, column.handle, NativeColumns::release);
  }

  /** Returns the type, which is DICTIONARY32 for the result of {@link #dictionaryEncode}. */
  @Override
  public final DType getType() {
    return open().isDictionary ? DType.DICTIONARY32 : column.valueType;
  }

  /** Returns the number of rows, nulls included. */
  public final long getRowCount() {
    return open().rows;
  }

  /** Returns the number of null rows. The first call may have to count them. */
  public final long getNullCount() {
    return hasMask() ? withHandle(NativeColumns::nullCount) : 0;
  }

  /**
   * Returns the bytes of the backend's memory that these rows take, their children's included. A
   * slice counts only its own rows.
   */
  public final long getDeviceMemorySize() {
    return withHandle(NativeColumns::memorySize);
  }

  /** Returns the number of child columns, which is 0 for a flat type or a dictionary. */
  public final int getNumChildren() {
    return open().children;
  }

  /**
   * Returns a field of a struct or, as child 0, the elements of a list's own rows. It shares this
   * column's memory, and what it holds under this column's nulls is arbitrary.
   */
  public final ColumnView getChildColumnView(int index) {
    Arguments.index(index, getNumChildren(), "index");
    return Results.views(withHandle(handle -> NativeNested.children(handle, index, index + 1)))[0];
  }

  /** Returns every {@link #getChildColumnView}. */
  public final ColumnView[] getChildColumnViews() {
    return Results.views(withHandle(handle -> NativeNested.children(handle, 0, column.children)));
  }

  /** Returns where each list starts in child 0, then where the last one ends, as INT32. */
  public final ColumnView getListOffsetsView() {
    return Results.views(withHandle(NativeNested::listOffsets))[0];
  }

  /**
   * Makes lists of this column's rows, sharing its memory. List i has those from {@code offsets[i]}
   * up to {@code offsets[i + 1]}. The {@code rows + 1} offsets are INT32, valid and ascending.
   */
  public final ColumnVector makeListFromOffsets(long rows, ColumnView offsets) {
    return NativeNested.makeList(rows, offsets, this);
  }

  /** Sorts the elements of each list, as {@link Table#orderBy} would. Ties keep their order. */
  public final ColumnVector listSortRows(boolean descending, boolean nullSmallest) {
    return derive(handle -> NativeRows.sortLists(handle, descending, nullSmallest));
  }

  /** Copies the values to the Java heap. A dictionary comes back decoded. */
  public final HostColumnVector copyToHost() {
    return new HostColumnVector(NativeTransfers.download(this));
  }

  /** Copies these rows, so that the result does not keep a larger parent's memory alive. */
  public ColumnVector copyToColumnVector() {
    return ColumnVector.concatenate(this);
  }

  /** Returns one row, which may be a null. */
  public final Scalar getScalarElement(int index) {
    Arguments.index(index, open().rows, "index");
    return Scalar.ofRow(NativeTransfers.download(this, index, index + 1));
  }

  /** Returns the rows from {@code start} on, sharing this column's memory. */
  public final ColumnVector subVector(int start) {
    return subVector(start, open().rows);
  }

  /** Returns the rows from {@code start} up to {@code end}, sharing this column's memory. */
  public final ColumnVector subVector(int start, int end) {
    return slice(start, end)[0];
  }

  /** Returns a {@link #subVector(int, int)} for each start and end. They may overlap. */
  public final ColumnVector[] slice(int... startEndPairs) {
    if (Arguments.notNull(startEndPairs, "startEndPairs").length % 2 != 0) {
      throw new IllegalArgumentException(
          "startEndPairs has " + startEndPairs.length + " numbers; it must have an even count");
    }
    return Results.vectors(cut(startEndPairs));
  }

  /** Cuts before each of these ascending rows. The parts share this column's memory. */
  public final ColumnVector[] split(int... at) {
    return Results.vectors(cut(boundsBetween(at)));
  }

  /** Like {@link #split}, as views. */
  public final ColumnView[] splitAsViews(int... at) {
    return Results.views(cut(boundsBetween(at)));
  }

  /** Returns a BOOL8 column with no nulls that is true where this one is null. */
  public final ColumnVector isNull() {
    return derive(NativeElementwise::isNull);
  }

  /** Puts a value, which must have this column's type, in place of each null. */
  public final ColumnVector replaceNulls(Scalar value) {
    try (ColumnVector oneRow = NativeTransfers.upload(Arguments.notNull(value, "value").data())) {
      return derive(handle -> NativeElementwise.replaceNulls(handle, oneRow.handle()));
    }
  }

  /**
   * Converts among numeric types, among timestamps, among durations, or between those two and
   * integers. Decimal digits that the new type has no place for are cut toward zero.
   *
   * @throws ArithmeticException naming the first row that a decimal type cannot hold, unless the
   *     {@link OverflowMode} is to wrap
   */
  public final ColumnVector castTo(DType type) {
    return castTo(type, Settings.overflow());
  }

  /**
   * Like {@link #castTo(DType)}, with this mode for a cast to a decimal. Other casts are Java's in
   * either mode.
   */
  public final ColumnVector castTo(DType type, OverflowMode overflow) {
    long word = Arguments.notNull(type, "type").toWord();
    int ordinal = Arguments.notNull(overflow, "overflow").ordinal();
    return derive(handle -> NativeElementwise.cast(handle, word, ordinal));
  }

  /**
   * Stores each distinct value once, with a 32-bit code for each row. Operations take the result,
   * and slices of it, as they would its values.
   */
  public final ColumnVector dictionaryEncode() {
    return derive(NativeColumns::dictionaryEncode);
  }

  /** Counts the set bits of integers, at the column's own width, as INT32. */
  public final ColumnVector bitCount() {
    return derive(NativeElementwise::bitCount);
  }

  /** Counts the zeros above the highest set bit, as INT32. Zero gives the column's width. */
  public final ColumnVector countLeadingZeros() {
    return derive(NativeElementwise::leadingZeros);
  }

  /** Counts the zeros below the lowest set bit, as INT32. Zero gives the column's width. */
  public final ColumnVector countTrailingZeros() {
    return derive(NativeElementwise::trailingZeros);
  }

  /**
   * Rounds integers, floats or decimals to a number of decimal places, which may be negative.
   *
   * <p>The type stays, but a decimal gets the scale {@code -places}. A float rounds as it prints,
   * so 1.005 to two places is 1.01.
   *
   * @throws ArithmeticException naming the first row whose result does not fit, unless the {@link
   *     OverflowMode} is to wrap
   */
  public final ColumnVector round(int places, RoundMode mode) {
    return round(places, mode, Settings.overflow());
  }

  /** Like {@link #round(int, RoundMode)}, with this mode for a result that does not fit. */
  public final ColumnVector round(int places, RoundMode mode, OverflowMode overflow) {
    int ties = Arguments.notNull(mode, "mode").ordinal();
    int ordinal = Arguments.notNull(overflow, "overflow").ordinal();
    return derive(handle -> NativeElementwise.round(handle, places, ties, ordinal));
  }

  /** Rounds with ties going away from zero. */
  public final ColumnVector round(int places) {
    return round(places, RoundMode.HALF_UP);
  }

  /** Rounds to whole numbers. */
  public final ColumnVector round(RoundMode mode) {
    return round(0, mode);
  }

  /** Rounds to whole numbers, with ties going away from zero. */
  public final ColumnVector round() {
    return round(0);
  }

  /**
   * Like {@link #round(int, RoundMode)}, but never wraps, whatever the setting.
   *
   * @throws ArithmeticException naming the first row whose result does not fit
   */
  public final ColumnVector roundChecked(int places, RoundMode mode) {
    return round(places, mode, OverflowMode.THROW);
  }

  /**
   * Returns a FLOAT64 row for each quantile of the valid values, which need not be sorted. The
   * rows are all null if there is no valid value.
   *
   * @param quantiles from 0 to 1; q is at position {@code q * (n - 1)} of the sorted values
   */
  public final ColumnVector quantile(QuantileMethod method, double[] quantiles) {
    return NativeQuantiles.exact(this, method, quantiles);
  }

  /**
   * For each t-digest of this column, returns a LIST of FLOAT64 estimates, or null if the digest
   * is empty.
   *
   * @param percentiles from 0 to 1
   */
  public final ColumnVector approxPercentile(double[] percentiles) {
    return NativeQuantiles.estimate(this, percentiles);
  }

  /** Like {@link #approxPercentile(double[])}. A null FLOAT64 percentile gives a null element. */
  public final ColumnVector approxPercentile(ColumnView percentiles) {
    return NativeQuantiles.estimate(this, percentiles);
  }

  /**
   * Aggregates the row frame of each row, at a cost that hardly depends on its width.
   *
   * @throws IllegalArgumentException if the options name an order column
   * @throws CudfException if the kind is not available for this type
   */
  public final ColumnVector rollingWindow(RollingAggregation aggregation, WindowOptions options) {
    return NativeWindows.rolling(this, aggregation, options);
  }

  /** Drops one reference. A call that another thread has begun on this column still finishes. */
  @Override
  public final void close() {
    if (refCount.release()) {
      cleanup.close();
    }
    Reference.reachabilityFence(this);
  }

  @Override
  public final String toString() {
    return getClass().getSimpleName() + "(" + (refCount.get() == 0 ? "closed" : column) + ")";
  }

  /** The type of the values, for a dictionary too. */
  @Override
  final DType valueType() {
    return column.valueType;
  }

  final boolean hasMask() {
    return open().hasMask;
  }

  /** The caller keeps this object reachable while the handle is in use. */
  final long handle() {
    return open().handle;
  }

  /** Keeps the cleaner from freeing a column that is never closed while native code reads it. */
  @Override
  final <T> T withHandle(LongFunction<T> call) {
    try {
      return call.apply(handle());
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  final ColumnVector derive(LongFunction<long[]> operation) {
    return Results.vector(withHandle(operation));
  }

  private Results.Column open() {
    refCount.checkOpen();
    return column;
  }

  private long[] cut(int[] startEndPairs) {
    return withHandle(handle -> NativeColumns.slice(handle, startEndPairs));
  }

  private int[] boundsBetween(int[] cuts) {
    int[] bounds = new int[2 * Arguments.notNull(cuts, "at").length + 2];
    for (int i = 0; i < cuts.length; i++) {
      bounds[2 * i + 1] = cuts[i];
      bounds[2 * i + 2] = cuts[i];
    }
    bounds[bounds.length - 1] = open().rows;
    return bounds;
  }
}
