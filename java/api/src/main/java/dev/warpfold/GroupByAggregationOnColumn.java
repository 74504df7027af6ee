package dev.warpfold;

/** A {@link GroupByAggregation} and the column that it reads. */
public final class GroupByAggregationOnColumn extends AggregationOnColumn {
  GroupByAggregationOnColumn(GroupByAggregation aggregation, int columnIndex, int secondIndex) {
    super(aggregation.spec, columnIndex, secondIndex);
  }
}
