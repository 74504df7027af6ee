package dev.warpfold.query;

import java.util.List;

/**
 * The rows that a function sees through {@link Expr#over}. Without a frame, a row sees its whole
 * partition; or, if there is an order, the rows up to the last that ties with it. It is immutable.
 */
public final class Window {
  /** As the start of a frame, the partition's first row. */
  public static final long UNBOUNDED_PRECEDING = Long.MIN_VALUE;

  /** As the end of a frame, the partition's last row. */
  public static final long UNBOUNDED_FOLLOWING = Long.MAX_VALUE;

  public static final long CURRENT_ROW = 0;

  final List<Expr> keys;
  final List<Expr> order;

  /** Null for the default. */
  final List<Object> frame;

  private Window(List<Expr> keys, List<Expr> order, List<Object> frame) {
    this.keys = keys;
    this.order = order;
    this.frame = frame;
  }

  /** Returns a window whose one partition has all the rows. */
  public static Window all() {
    return new Window(List.of(), List.of(), null);
  }

  /** Returns a window with a partition for each value of these columns. */
  public static Window partitionBy(String... keys) {
    return partitionBy(Expr.cols(keys, "keys"));
  }

  /** Returns a window with a partition for each value of these expressions. */
  public static Window partitionBy(Expr... keys) {
    return new Window(Checks.listOf(keys, "keys"), List.of(), null);
  }

  /** Orders each partition by these columns, ascending with nulls first. */
  public Window orderBy(String... columns) {
    return orderBy(Expr.cols(columns, "columns"));
  }

  /** Orders each partition by these expressions, each of which may end in {@link Expr#desc}. */
  public Window orderBy(Expr... by) {
    return new Window(keys, Checks.listOf(by, "by"), frame);
  }

  /** Sets the frame: {@code rowsBetween(-2, 0)} is a row and the two before it. */
  public Window rowsBetween(long start, long end) {
    return between("rows", start, end);
  }

  /**
   * Sets the frame by distances along one order column: whole numbers, days of a date, or
   * microseconds of a timestamp.
   */
  public Window rangeBetween(long start, long end) {
    return between("range", start, end);
  }

  private Window between(String unit, long start, long end) {
    Long first = start == UNBOUNDED_PRECEDING ? null : start;
    Long last = end == UNBOUNDED_FOLLOWING ? null : end;
    return new Window(keys, order, Wire.node(unit, first, last));
  }
}
