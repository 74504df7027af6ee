package dev.warpfold;

/** Whether two NaNs are the same member of a set. */
public enum NaNEquality {
  /** Every NaN is a member of its own. */
  UNEQUAL,
  /** All NaNs are one member, whatever their bits. */
  ALL_EQUAL
}
