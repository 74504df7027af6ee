package dev.warpfold;

/** A {@link RollingAggregation} and the column that it reads. */
public final class RollingAggregationOnColumn extends AggregationOnColumn {
  RollingAggregationOnColumn(RollingAggregation aggregation, int columnIndex) {
    super(aggregation.spec, columnIndex);
  }
}
