package dev.warpfold;

/**
 * SQL's {@code regr_} functions, of the rows in which neither y nor x is null. All but the count
 * are FLOAT64, and null if there is no such row.
 */
public enum RegressionStatistic {
  /** Of the least-squares line. It is null unless the values of x differ. */
  SLOPE,
  /** Where that line meets x = 0. It is null when the slope is. */
  INTERCEPT,
  /** The squared correlation, or 1 for a constant y. It is null when the slope is. */
  R2,
  /** The sum of the squared distances of x from its mean. */
  SXX,
  /** The same for y. */
  SYY,
  /** The sum of the products of those distances. */
  SXY,
  /** The mean of x. */
  AVG_X,
  /** The mean of y. */
  AVG_Y,
  /** The number of rows, as INT64. */
  COUNT
}
