package dev.warpfold;

/** A {@link GroupByScanAggregation} and the column that it reads. */
public final class GroupByScanAggregationOnColumn extends AggregationOnColumn {
  GroupByScanAggregationOnColumn(GroupByScanAggregation aggregation, int columnIndex) {
    super(aggregation.spec, columnIndex, NO_COLUMN);
  }
}
