package dev.warpfold;

/** Whether nulls take part in an aggregation. */
public enum NullPolicy {
  /** Nulls are skipped. */
  EXCLUDE,
  /** Nulls take part like any other value. */
  INCLUDE
}
