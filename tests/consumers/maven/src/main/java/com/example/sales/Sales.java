package com.example.sales;

import dev.warpfold.GroupByAggregation;
import dev.warpfold.GroupByOptions;
import dev.warpfold.HostColumnVector;
import dev.warpfold.Table;
import dev.warpfold.arrow.ArrowImport;
import org.apache.arrow.vector.VectorSchemaRoot;

final class Sales {
  private Sales() {}

  /** Sums the second column for each value of the first, in ascending order. */
  static long[] totals(VectorSchemaRoot batch) {
    GroupByOptions sorted = GroupByOptions.builder().withSortedOutput(true).build();
    try (Table sales = ArrowImport.table(batch);
        Table totals = sales.groupBy(sorted, 0).aggregate(GroupByAggregation.sum().onColumn(1));
        HostColumnVector host = totals.getColumn(1).copyToHost()) {
      return host.toLongArray();
    }
  }
}
