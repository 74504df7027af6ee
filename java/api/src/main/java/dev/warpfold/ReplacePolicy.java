package dev.warpfold;

/** Where the value that replaces a null comes from. */
public enum ReplacePolicy {
  /** The nearest valid value before it. */
  PRECEDING,
  /** The nearest valid value after it. */
  FOLLOWING;

  /** Applies this policy to a column of the table. */
  public ReplacePolicyWithColumn onColumn(int columnIndex) {
    return new ReplacePolicyWithColumn(this, columnIndex);
  }
}
