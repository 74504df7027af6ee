package dev.warpfold;

/** Whether two nulls are the same member of a set. */
public enum NullEquality {
  /** Every null is a member of its own. */
  UNEQUAL,
  /** All nulls are one member. */
  EQUAL
}
