package dev.warpfold;

/** An aggregation and the index of the column that it reads, in any context. */
abstract class AggregationOnColumn {
  final AggregationSpec spec;
  final int columnIndex;

  AggregationOnColumn(AggregationSpec spec, int columnIndex) {
    this.spec = spec;
    this.columnIndex = Arguments.notNegative(columnIndex, "columnIndex");
  }

  /** Returns the index of the column in its table. */
  public int getColumnIndex() {
    return columnIndex;
  }

  @Override
  public boolean equals(Object other) {
    if (other == null || other.getClass() != getClass()) {
      return false;
    }
    AggregationOnColumn that = (AggregationOnColumn) other;
    return columnIndex == that.columnIndex && spec.equals(that.spec);
  }

  @Override
  public int hashCode() {
    return 31 * spec.hashCode() + columnIndex;
  }

  @Override
  public String toString() {
    return spec + " on column " + columnIndex;
  }
}
