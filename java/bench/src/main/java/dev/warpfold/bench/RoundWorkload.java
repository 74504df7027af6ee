package dev.warpfold.bench;

import dev.warpfold.ColumnVector;
import dev.warpfold.HostColumnVector;
import dev.warpfold.RoundMode;
import java.util.Arrays;

/** Doubles with six decimal places, rounded to two. */
final class RoundWorkload implements Workload<ColumnVector> {
  private final int rows;
  private final ColumnVector input;

  RoundWorkload(int rows) {
    this.rows = rows;
    double[] values = ReferenceData.millionths(rows).mapToDouble(digits -> digits / 1e6).toArray();
    input = ColumnVector.fromDoubles(values);
  }

  @Override
  public ColumnVector call() {
    return input.round(2, RoundMode.HALF_UP);
  }

  @Override
  public void check(ColumnVector answer) {
    double[] expected = ReferenceData.millionths(rows)
        .map(digits -> (digits + 5_000) / 10_000)
        .mapToDouble(hundredths -> hundredths / 100.0)
        .toArray();
    if (answer.getNullCount() != 0) {
      throw new IllegalStateException("the answer has nulls");
    }
    try (HostColumnVector host = answer.copyToHost()) {
      int row = Arrays.mismatch(host.toDoubleArray(), expected);
      if (row >= 0) {
        throw new IllegalStateException("row " + row + " is wrong");
      }
    }
  }

  @Override
  public void close() {
    input.close();
  }
}
