package dev.warpfold.bench;

import dev.warpfold.ColumnVector;
import dev.warpfold.GroupByAggregation;
import dev.warpfold.StreamingGroupBy;
import dev.warpfold.Table;
import dev.warpfold.bench.SumWorkload.Keys;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The sum by sparse keys, with its 16 bytes a row uploaded from Java arrays in ten batches. */
final class StreamWorkload implements Workload<Table> {
  private static final int BATCHES = 10;

  private final long[][] keys;
  private final long[][] values;
  private final SumWorkload inOneCall;

  StreamWorkload(int rows) {
    keys = batches(ReferenceData.groupIds(rows).map(ReferenceData::mix).toArray());
    values = batches(ReferenceData.longs(rows).toArray());
    inOneCall = new SumWorkload(Keys.SPARSE, rows);
  }

  private static long[][] batches(long[] column) {
    long rows = column.length;
    return IntStream.range(0, BATCHES)
        .mapToObj(i -> Arrays.copyOfRange(
            column, (int) (rows * i / BATCHES), (int) (rows * (i + 1) / BATCHES)))
        .toArray(long[][]::new);
  }

  @Override
  public Table call() {
    try (var sums = new StreamingGroupBy(new int[] {0}, GroupByAggregation.sum().onColumn(1))) {
      for (int i = 0; i < BATCHES; i++) {
        try (ColumnVector keyColumn = ColumnVector.fromLongs(keys[i]);
            ColumnVector valueColumn = ColumnVector.fromLongs(values[i]);
            Table batch = new Table(keyColumn, valueColumn)) {
          sums.add(batch);
        }
      }
      return sums.finish();
    }
  }

  @Override
  public void check(Table answer) {
    inOneCall.check(answer);
  }

  @Override
  public void close() {
    inOneCall.close();
  }
}
