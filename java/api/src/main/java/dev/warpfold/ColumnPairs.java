package dev.warpfold;

import java.util.ArrayList;
import java.util.List;

/** A STRUCT of each pair of columns that some aggregations read, for the length of one call. */
final class ColumnPairs implements AutoCloseable {
  private static final String NAME = "the aggregated column";

  private final ColumnView[] table;
  private final List<List<Integer>> indices;
  private final List<ColumnVector> structs = new ArrayList<>();

  ColumnPairs(ColumnView[] table, AggregationOnColumn[] aggregations) {
    this.table = table;
    this.indices = distinct(aggregations);
    try {
      for (List<Integer> pair : indices) {
        ColumnView[] fields = {column(pair.get(0)), column(pair.get(1))};
        structs.add(NativeNested.makeStruct(fields[0].getRowCount(), fields));
      }
    } catch (RuntimeException | Error failure) {
      close();
      throw failure;
    }
  }

  /** The indices of each pair, in the order of {@link #structs}. */
  static List<List<Integer>> distinct(AggregationOnColumn[] aggregations) {
    List<List<Integer>> pairs = new ArrayList<>();
    for (AggregationOnColumn aggregation : aggregations) {
      if (isPair(aggregation) && !pairs.contains(indicesOf(aggregation))) {
        pairs.add(indicesOf(aggregation));
      }
    }
    return pairs;
  }

  static boolean isPair(AggregationOnColumn aggregation) {
    return aggregation.secondIndex != AggregationOnColumn.NO_COLUMN;
  }

  static List<Integer> indicesOf(AggregationOnColumn pair) {
    return List.of(pair.columnIndex, pair.secondIndex);
  }

  List<ColumnVector> structs() {
    return structs;
  }

  /** The column or the pair that one of the aggregations reads. */
  ColumnView inputOf(AggregationOnColumn aggregation) {
    return isPair(aggregation)
        ? structs.get(indices.indexOf(indicesOf(aggregation)))
        : column(aggregation.columnIndex);
  }

  private ColumnView column(int index) {
    return table[Arguments.index(index, table.length, NAME)];
  }

  @Override
  public void close() {
    structs.forEach(ColumnVector::close);
  }
}
