package dev.warpfold;

/** A {@link RollingAggregation} and the column that it reads. */
public final class RollingAggregationOnColumn extends AggregationOnColumn {
  RollingAggregationOnColumn(RollingAggregation aggregation, int columnIndex, int secondIndex) {
    super(aggregation.spec, columnIndex, secondIndex);
  }

  /** Names the window. The caller keeps the options open for as long as the result is used. */
  public AggregationOverWindow overWindow(WindowOptions windowOptions) {
    return new AggregationOverWindow(this, windowOptions);
  }
}
