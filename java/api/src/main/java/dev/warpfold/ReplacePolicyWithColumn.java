package dev.warpfold;

/** A {@link ReplacePolicy} and the column whose nulls it replaces. */
public final class ReplacePolicyWithColumn {
  final ReplacePolicy policy;
  final int columnIndex;

  ReplacePolicyWithColumn(ReplacePolicy policy, int columnIndex) {
    this.policy = policy;
    this.columnIndex = Arguments.notNegative(columnIndex, "columnIndex");
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof ReplacePolicyWithColumn)) {
      return false;
    }
    ReplacePolicyWithColumn that = (ReplacePolicyWithColumn) other;
    return policy == that.policy && columnIndex == that.columnIndex;
  }

  @Override
  public int hashCode() {
    return 31 * policy.ordinal() + columnIndex;
  }

  @Override
  public String toString() {
    return policy + " on column " + columnIndex;
  }
}
