package dev.warpfold;

import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * The frame of rows that a {@link RollingAggregation} sees from each row. It holds a reference to
 * each scalar and column that bounds it, until it is closed.
 *
 * <p>Without an order column it is a row frame, in which {@code preceding} counts the current row:
 * row i sees the rows from {@code i - preceding + 1} through {@code i + following}. With one it is
 * a range frame, of the rows whose order value is from {@code preceding} before this row's through
 * {@code following} after it. Bounds may be negative, and no frame leaves its group.
 */
public final class WindowOptions implements AutoCloseable {
  private final RefCount refCount = new RefCount("WindowOptions");
  private final int minPeriods;
  private final WindowBound preceding;
  private final WindowBound following;
  private final int[] orderColumns;
  private final boolean[] ascending;
  private final boolean[] nullsFirst;

  private WindowOptions(Builder builder) {
    minPeriods = builder.minPeriods;
    orderColumns = builder.orderColumns;
    ascending = builder.hasManyOrders ? builder.ascending : new boolean[] {builder.isAscending};
    nullsFirst = builder.nullsFirst;
    WindowBound unset = isRange() ? WindowBound.UNSET : WindowBound.CURRENT_ROW;
    preceding = Objects.requireNonNullElse(builder.preceding, unset);
    following = Objects.requireNonNullElse(builder.following, unset);
    preceding.retain();
    try {
      following.retain();
    } catch (RuntimeException failure) {
      preceding.release();
      throw failure;
    }
  }

  /** Starts a row frame with a minimum of one period. */
  public static Builder builder() {
    return new Builder();
  }

  /** Drops the references to the bounds. */
  @Override
  public void close() {
    refCount.release();
    try {
      preceding.release();
    } finally {
      following.release();
    }
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof WindowOptions)) {
      return false;
    }
    WindowOptions that = (WindowOptions) other;
    return minPeriods == that.minPeriods
        && preceding.equals(that.preceding)
        && following.equals(that.following)
        && Arrays.equals(orderColumns, that.orderColumns)
        && Arrays.equals(ascending, that.ascending)
        && Arrays.equals(nullsFirst, that.nullsFirst);
  }

  @Override
  public int hashCode() {
    return Objects.hash(minPeriods, preceding, following, Arrays.hashCode(orderColumns));
  }

  @Override
  public String toString() {
    String frame = isRange() ? "range by " + Arrays.toString(orderColumns) : "rows";
    return "WindowOptions(" + frame + ", preceding " + preceding + ", following " + following
        + ", minPeriods " + minPeriods + ")";
  }

  boolean isRange() {
    return orderColumns.length > 0;
  }

  int wordCount() {
    return 2 + 2 * WindowBound.WORDS + 2 * orderColumns.length;
  }

  /** The minimum, the bounds, then a list with each order column's handle and direction. */
  void put(LongBuffer request, ColumnView[] table) {
    refCount.checkOpen();
    preceding.put(request.put(minPeriods), "preceding");
    following.put(request, "following");
    request.put(2L * orderColumns.length);
    for (int i = 0; i < orderColumns.length; i++) {
      int index = Arguments.index(orderColumns[i], table.length, "the order column");
      request.put(table[index].handle()).put(ascending[i] ? 0 : 1);
    }
  }

  /**
   * Collects the options. A bound may be set again in the same way, but setting it in two ways
   * throws {@link IllegalStateException}. A row frame's bound that is never set is the current row.
   * A range frame needs both bounds, or is refused when it is used.
   */
  public static final class Builder {
    private int minPeriods = 1;
    private WindowBound preceding;
    private WindowBound following;
    private int[] orderColumns = {};
    private boolean isAscending = true;
    private boolean[] ascending = {};
    private boolean[] nullsFirst = {};
    private boolean hasOneOrder;
    private boolean hasManyOrders;

    /** As {@link WindowOptions#builder}. */
    public Builder() {}

    /**
     * A frame with fewer valid values than this gives null; or with fewer rows, for counts, row
     * numbers, {@code nth} and the collecting kinds. Lead and lag ignore it.
     */
    public Builder minPeriods(int minPeriods) {
      this.minPeriods = Arguments.notNegative(minPeriods, "minPeriods");
      return this;
    }

    /** Sets both {@link #preceding} and {@link #following}. */
    public Builder window(Scalar preceding, Scalar following) {
      return set(WindowBound.of(preceding, "preceding"), WindowBound.of(following, "following"));
    }

    /** Gives each row of a row frame its own bounds, from INT32 columns without nulls. */
    public Builder window(ColumnVector preceding, ColumnVector following) {
      return set(WindowBound.of(preceding, "preceding"), WindowBound.of(following, "following"));
    }

    /**
     * How far the frame reaches back: INT32 for a row frame, else of the order column's type. For
     * a timestamp it is a duration of the same or a coarser unit, a decimal's may have fewer
     * fraction digits, and a float's is finite.
     */
    public Builder preceding(Scalar preceding) {
      return set(WindowBound.of(preceding, "preceding"), following);
    }

    /** How far the frame reaches ahead, with the types of {@link #preceding}. */
    public Builder following(Scalar following) {
      return set(preceding, WindowBound.of(following, "following"));
    }

    /** Starts the frame at the start of the group. */
    public Builder unboundedPreceding() {
      return set(WindowBound.UNBOUNDED, following);
    }

    /** Ends the frame at the end of the group. */
    public Builder unboundedFollowing() {
      return set(preceding, WindowBound.UNBOUNDED);
    }

    /** Starts the frame at the current row, or in a range frame at the first row equal to it. */
    public Builder currentRowPreceding() {
      return set(WindowBound.CURRENT_ROW, following);
    }

    /** Ends the frame at the current row, or in a range frame at the last row equal to it. */
    public Builder currentRowFollowing() {
      return set(preceding, WindowBound.CURRENT_ROW);
    }

    /** Makes it a range frame. Groups are already ordered by this column, nulls at either end. */
    public Builder orderByColumnIndex(int index) {
      int[] columns = {Arguments.notNegative(index, "the order column")};
      hasOneOrder = true;
      orderColumns = columns;
      return this;
    }

    /** Says that the one order column ascends, which is the default. */
    public Builder orderByAscending() {
      hasOneOrder = true;
      isAscending = true;
      return this;
    }

    /** Says that the one order column descends. */
    public Builder orderByDescending() {
      hasOneOrder = true;
      isAscending = false;
      return this;
    }

    /**
     * Makes it a range frame over groups that are already ordered by these columns. With more than
     * one, each bound is unbounded or the current row.
     */
    public Builder orderByColumns(int[] indices, boolean[] ascending, boolean[] nullsFirst) {
      int[] columns = Arguments.notNull(indices, "indices").clone();
      int directions = Arguments.notNull(ascending, "ascending").length;
      int nullOrders = Arguments.notNull(nullsFirst, "nullsFirst").length;
      if (columns.length == 0 || directions != columns.length || nullOrders != columns.length) {
        throw new IllegalArgumentException(
            "indices, ascending and nullsFirst have " + columns.length + ", " + directions + " and "
                + nullOrders + " elements; they must have the same number, at least one");
      }
      for (int column : columns) {
        Arguments.notNegative(column, "the order column");
      }
      hasManyOrders = true;
      orderColumns = columns;
      this.ascending = ascending.clone();
      this.nullsFirst = nullsFirst.clone();
      return this;
    }

    /**
     * Takes a reference to each bound's scalar or column; the caller still closes theirs.
     *
     * @throws IllegalStateException if the one-column and many-column order methods were mixed
     */
    public WindowOptions build() {
      if (hasOneOrder && hasManyOrders) {
        throw new IllegalStateException(
            "orderByColumns cannot be mixed with orderByColumnIndex, orderByAscending or"
                + " orderByDescending");
      }
      return new WindowOptions(this);
    }

    private Builder set(WindowBound newPreceding, WindowBound newFollowing) {
      checkSameWay(preceding, newPreceding, "preceding");
      checkSameWay(following, newFollowing, "following");
      preceding = newPreceding;
      following = newFollowing;
      return this;
    }

    private static void checkSameWay(WindowBound old, WindowBound bound, String name) {
      if (old != null && old.way != bound.way) {
        throw new IllegalStateException(
            name + " is already set " + old.way.description + "; it cannot also be set "
                + bound.way.description);
      }
    }
  }
}
