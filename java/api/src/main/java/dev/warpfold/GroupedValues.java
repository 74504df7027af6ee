package dev.warpfold;

/**
 * What a {@link HostUDFWrapper} aggregates: the groups of a group-by, the segments of a segmented
 * reduction, or a whole column as one group. It is valid only until the UDF returns.
 */
public final class GroupedValues {
  private final ColumnView lists;
  private final ColumnView values;
  private final ColumnView offsets;

  GroupedValues(ColumnView lists, ColumnView values, ColumnView offsets) {
    this.lists = lists;
    this.values = values;
    this.offsets = offsets;
  }

  /** Returns the number of groups, which may be 0. A segment or a whole column may be empty. */
  public int getGroupCount() {
    return (int) lists.getRowCount();
  }

  /** Lends the values, group after group and in input order within each, nulls included. */
  public ColumnView getValues() {
    return values;
  }

  /** Lends the INT32 row at which each group starts among the values, then where the last ends. */
  public ColumnView getOffsets() {
    return offsets;
  }

  /**
   * Returns a new column with a row for each group, as a group-by would give it. The rows of
   * {@code argMin} and {@code argMax} are those of {@link #getValues}.
   *
   * @throws CudfException if the kind is not available for the values' type
   */
  public ColumnVector aggregate(GroupByAggregation aggregation) {
    return NativeHostUdfs.aggregate(lists, Arguments.notNull(aggregation, "aggregation").spec);
  }
}
