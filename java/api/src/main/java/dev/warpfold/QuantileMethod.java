package dev.warpfold;

/** What a quantile is when its position falls between two sorted values. */
public enum QuantileMethod {
  /** The point on the line between the two. */
  LINEAR,
  /** The smaller one. */
  LOWER,
  /** The larger one. */
  HIGHER,
  /** Their mean. */
  MIDPOINT,
  /** The closer one, or the one at an even position on a tie. */
  NEAREST
}
