package dev.warpfold.bench;

import dev.warpfold.ColumnVector;
import dev.warpfold.GroupByAggregation;
import dev.warpfold.HostColumnVector;
import dev.warpfold.Table;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** A sum of INT64 values into 100 groups. */
final class SumWorkload implements Workload<Table> {
  /** INT32 ids, or INT64 keys from anywhere in the range. */
  enum Keys { DENSE, SPARSE }

  private final Keys keys;
  private final Table input;
  private final Map<Long, Long> expected = new HashMap<>();

  SumWorkload(Keys keys, int rows) {
    this.keys = keys;
    int[] ids = ReferenceData.groupIds(rows).mapToInt(Math::toIntExact).toArray();
    long[] values = ReferenceData.longs(rows).toArray();
    try (ColumnVector keyColumn = keys == Keys.DENSE
            ? ColumnVector.fromInts(ids)
            : ColumnVector.fromLongs(Arrays.stream(ids).parallel().mapToLong(this::key).toArray());
        ColumnVector valueColumn = ColumnVector.fromLongs(values)) {
      input = new Table(keyColumn, valueColumn);
    }

    long[] sums = new long[ReferenceData.GROUPS];
    boolean[] present = new boolean[sums.length];
    for (int row = 0; row < rows; row++) {
      sums[ids[row]] += values[row];
      present[ids[row]] = true;
    }
    for (int id = 0; id < sums.length; id++) {
      if (present[id]) {
        expected.put(key(id), sums[id]);
      }
    }
  }

  private long key(int id) {
    return keys == Keys.DENSE ? id : ReferenceData.mix(id);
  }

  @Override
  public Table call() {
    return input.groupBy(0).aggregate(GroupByAggregation.sum().onColumn(1));
  }

  @Override
  public void check(Table answer) {
    Map<Long, Long> got = new HashMap<>();
    try (HostColumnVector keyColumn = answer.getColumn(0).copyToHost();
        HostColumnVector sums = answer.getColumn(1).copyToHost()) {
      for (int row = 0; row < answer.getRowCount(); row++) {
        long key = keys == Keys.DENSE ? keyColumn.getInt(row) : keyColumn.getLong(row);
        got.put(key, sums.isNull(row) ? null : sums.getLong(row));
      }
    }
    if (answer.getRowCount() != expected.size() || !got.equals(expected)) {
      throw new IllegalStateException(
          "got " + got + " in " + answer.getRowCount() + " rows, not " + expected);
    }
  }

  @Override
  public void close() {
    input.close();
  }
}
