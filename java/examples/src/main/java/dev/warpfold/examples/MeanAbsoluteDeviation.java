package dev.warpfold.examples;

import dev.warpfold.ColumnVector;
import dev.warpfold.DType;
import dev.warpfold.GroupByAggregation;
import dev.warpfold.GroupedValues;
import dev.warpfold.HostColumnVector;
import dev.warpfold.HostUDFWrapper;

/**
 * An aggregation defined in Java: the mean distance of FLOAT64 values from their mean.
 *
 * <pre>{@code
 * table.groupBy(0).aggregate(GroupByAggregation.hostUDF(new MeanAbsoluteDeviation()).onColumn(1))
 * }</pre>
 */
public final class MeanAbsoluteDeviation extends HostUDFWrapper {
  /** One instance serves any number of calls and threads. */
  public MeanAbsoluteDeviation() {}

  @Override
  protected ColumnVector aggregate(GroupedValues groups) {
    // The backend computes the means; only the distances are left to Java.
    try (ColumnVector builtIn = groups.aggregate(GroupByAggregation.mean());
        HostColumnVector means = builtIn.copyToHost();
        HostColumnVector values = groups.getValues().copyToHost();
        HostColumnVector offsets = groups.getOffsets().copyToHost()) {
      return ColumnVector.build(DType.FLOAT64, groups.getGroupCount(), result -> {
        for (int group = 0; group < groups.getGroupCount(); group++) {
          if (means.isNull(group)) {
            result.appendNull();
          } else {
            int start = offsets.getInt(group);
            int end = offsets.getInt(group + 1);
            result.append(meanDistance(values, start, end, means.getDouble(group)));
          }
        }
      });
    }
  }

  private static double meanDistance(HostColumnVector values, int start, int end, double from) {
    double total = 0;
    int count = 0;
    for (int row = start; row < end; row++) {
      if (!values.isNull(row)) {
        total += Math.abs(values.getDouble(row) - from);
        count++;
      }
    }
    return total / count;
  }
}
