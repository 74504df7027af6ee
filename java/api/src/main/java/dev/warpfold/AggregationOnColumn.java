package dev.warpfold;

/** An aggregation and the index of the column that it reads, in any context. */
abstract class AggregationOnColumn {
  static final int NO_COLUMN = -1;

  final AggregationSpec spec;
  final int columnIndex;

  /** The other column of a pair, or NO_COLUMN. */
  final int secondIndex;

  AggregationOnColumn(AggregationSpec spec, int columnIndex, int secondIndex) {
    this.spec = spec;
    this.columnIndex = Arguments.notNegative(columnIndex, "columnIndex");
    this.secondIndex = secondIndex;
  }

  /** Returns the index of the column in its table, or of the first of two. */
  public int getColumnIndex() {
    return columnIndex;
  }

  @Override
  public boolean equals(Object other) {
    if (other == null || other.getClass() != getClass()) {
      return false;
    }
    AggregationOnColumn that = (AggregationOnColumn) other;
    return columnIndex == that.columnIndex
        && secondIndex == that.secondIndex
        && spec.equals(that.spec);
  }

  @Override
  public int hashCode() {
    return 31 * (31 * spec.hashCode() + columnIndex) + secondIndex;
  }

  @Override
  public String toString() {
    return secondIndex == NO_COLUMN
        ? spec + " on column " + columnIndex
        : spec + " on columns " + columnIndex + " and " + secondIndex;
  }
}
