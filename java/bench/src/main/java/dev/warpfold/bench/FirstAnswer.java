package dev.warpfold.bench;

import dev.warpfold.ColumnVector;
import dev.warpfold.GroupByAggregation;
import dev.warpfold.HostColumnVector;
import dev.warpfold.Table;

/** Sums one row and prints the answer, so that the life of its JVM can be timed from outside. */
public final class FirstAnswer {
  private FirstAnswer() {}

  /** Exits with status 0 only if the answer is right. */
  public static void main(String[] args) {
    try (ColumnVector column = ColumnVector.fromLongs(42);
        Table table = new Table(column);
        Table sums = table.groupBy(0).aggregate(GroupByAggregation.sum().onColumn(0));
        HostColumnVector host = sums.getColumn(1).copyToHost()) {
      if (host.getLong(0) != 42) {
        throw new AssertionError(host.getLong(0));
      }
      System.out.println(host.getLong(0));
    }
  }
}
