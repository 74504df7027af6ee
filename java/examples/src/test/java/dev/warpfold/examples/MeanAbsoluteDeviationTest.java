package dev.warpfold.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.ColumnVector;
import dev.warpfold.GroupByAggregation;
import dev.warpfold.HostColumnVector;
import dev.warpfold.ReductionAggregation;
import dev.warpfold.Scalar;
import dev.warpfold.SegmentedReductionAggregation;
import dev.warpfold.Table;
import dev.warpfold.Warpfold;
import org.junit.jupiter.api.Test;

class MeanAbsoluteDeviationTest {
  private final MeanAbsoluteDeviation deviation = new MeanAbsoluteDeviation();

  @Test
  void worksByKeyBySegmentAndOnTheWholeColumn() {
    long before = Warpfold.liveBytes();
    try (ColumnVector keys = ColumnVector.fromStrings("b", "a", "c", "b", "a");
        ColumnVector values = ColumnVector.fromBoxedDoubles(1.0, 2.0, null, 9.0, 4.0);
        ColumnVector offsets = ColumnVector.fromInts(0, 3, 5);
        Table table = new Table(keys, values);
        Table grouped =
            table.groupBy(0).aggregate(GroupByAggregation.hostUDF(deviation).onColumn(1));
        HostColumnVector byKey = grouped.getColumn(1).copyToHost();
        ColumnVector segments =
            values.segmentedReduce(offsets, SegmentedReductionAggregation.hostUDF(deviation));
        HostColumnVector bySegment = segments.copyToHost();
        Scalar whole = values.reduce(ReductionAggregation.hostUDF(deviation))) {
      assertEquals(1.0, byKey.getDouble(0));
      assertEquals(4.0, byKey.getDouble(1));
      assertTrue(byKey.isNull(2));
      assertEquals(0.5, bySegment.getDouble(0));
      assertEquals(2.5, bySegment.getDouble(1));
      assertEquals(2.5, whole.getDouble());
    }
    assertEquals(before, Warpfold.liveBytes());
  }
}
