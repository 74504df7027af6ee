package dev.warpfold.examples;

import static dev.warpfold.GroupByAggregation.mean;
import static dev.warpfold.GroupByAggregation.wideCount;
import static dev.warpfold.GroupByAggregation.wideSum;

import dev.warpfold.ColumnVector;
import dev.warpfold.DType;
import dev.warpfold.GroupByOptions;
import dev.warpfold.HostColumnVector;
import dev.warpfold.NullPolicy;
import dev.warpfold.RoundMode;
import dev.warpfold.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** TPC-H query 1, the pricing summary report. */
final class PricingSummary {
  static final List<String> HEADINGS = List.of(
      "flag", "status", "sum_qty", "sum_base_price", "sum_disc_price", "sum_charge",
      "avg_qty", "avg_price", "avg_disc", "count");

  /** A decimal mean is cut at its input's scale, so it needs spare digits to be rounded from. */
  private static final DType FOR_AVERAGES = DType.create(DType.DTypeEnum.DECIMAL64, -6);

  private static final GroupByOptions SORTED =
      GroupByOptions.builder().withSortedOutput(true).build();

  private PricingSummary() {}

  /** Returns the rows of the report on a table of {@link LineItems}, with amounts to two places. */
  static List<List<String>> of(Table items) {
    try (Table summary = aggregate(items)) {
      List<List<String>> columns = IntStream.range(0, summary.getNumberOfColumns())
          .mapToObj(index -> cells(summary.getColumn(index)))
          .toList();
      return IntStream.range(0, (int) summary.getRowCount())
          .mapToObj(row -> columns.stream().map(column -> column.get(row)).toList())
          .toList();
    }
  }

  private static Table aggregate(Table items) {
    try (ColumnVector quantity = items.getColumn(LineItems.QUANTITY).castTo(FOR_AVERAGES);
        ColumnVector price = items.getColumn(LineItems.BASE_PRICE).castTo(FOR_AVERAGES);
        ColumnVector discount = items.getColumn(LineItems.DISCOUNT).castTo(FOR_AVERAGES);
        Table input = new Table(
            items.getColumn(LineItems.RETURN_FLAG),
            items.getColumn(LineItems.STATUS),
            quantity,
            price,
            discount,
            items.getColumn(LineItems.DISCOUNTED_PRICE),
            items.getColumn(LineItems.CHARGE))) {
      return input.groupBy(SORTED, LineItems.RETURN_FLAG, LineItems.STATUS).aggregate(
          wideSum().onColumn(LineItems.QUANTITY),
          wideSum().onColumn(LineItems.BASE_PRICE),
          wideSum().onColumn(LineItems.DISCOUNTED_PRICE),
          wideSum().onColumn(LineItems.CHARGE),
          mean().onColumn(LineItems.QUANTITY),
          mean().onColumn(LineItems.BASE_PRICE),
          mean().onColumn(LineItems.DISCOUNT),
          wideCount(NullPolicy.INCLUDE).onColumn(LineItems.QUANTITY));
    }
  }

  private static List<String> cells(ColumnVector column) {
    try (ColumnVector shown = column.getType().isDecimalType()
            ? column.round(2, RoundMode.HALF_UP)
            : column.incRefCount();
        HostColumnVector host = shown.copyToHost()) {
      List<String> cells = new ArrayList<>();
      for (int row = 0; row < host.getRowCount(); row++) {
        cells.add(switch (host.getType().getTypeId()) {
          case STRING -> host.getJavaString(row);
          case INT64 -> Long.toString(host.getLong(row));
          default -> host.getBigDecimal(row).toPlainString();
        });
      }
      return cells;
    }
  }
}
