package dev.warpfold;

/**
 * A step of an aggregation that is done in parts, say on several machines. Every step needs the
 * same parameters. Null states are skipped.
 */
public enum AggregationStage {
  /** From rows to the result. */
  COMPLETE,
  /** From rows to a state. */
  PARTIAL,
  /** From states to a state. */
  MERGE,
  /** From states to the result. */
  FINAL
}
