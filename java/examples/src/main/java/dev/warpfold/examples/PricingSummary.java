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
import dev.warpfold.Scalar;
import dev.warpfold.Table;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** TPC-H query 1, the pricing summary report. */
final class PricingSummary {
  static final List<String> HEADINGS = List.of(
      "flag", "status", "sum_qty", "sum_base_price", "sum_disc_price", "sum_charge",
      "avg_qty", "avg_price", "avg_disc", "count");

  /** The places of the two computed columns in the group-by's input. */
  private static final int DISCOUNTED_PRICE = 5;
  private static final int CHARGE = 6;

  private static final LocalDate LAST_SHIP_DATE = LocalDate.of(1998, 12, 1).minusDays(90);

  /** A decimal mean is cut at its input's scale, so it needs spare digits to be rounded from. */
  private static final DType FOR_AVERAGES = DType.create(DType.DTypeEnum.DECIMAL64, -6);

  private static final GroupByOptions SORTED =
      GroupByOptions.builder().withSortedOutput(true).build();

  private PricingSummary() {}

  /** Returns the rows of the report on a table of {@link LineItems}, with amounts to two places. */
  static List<List<String>> of(Table items) {
    try (Table shipped = shipped(items);
        Table summary = aggregate(shipped)) {
      List<List<String>> columns = IntStream.range(0, summary.getNumberOfColumns())
          .mapToObj(index -> cells(summary.getColumn(index)))
          .toList();
      return IntStream.range(0, (int) summary.getRowCount())
          .mapToObj(row -> columns.stream().map(column -> column.get(row)).toList())
          .toList();
    }
  }

  private static Table shipped(Table items) {
    try (Scalar last = Scalar.timestampDaysFromInt((int) LAST_SHIP_DATE.toEpochDay());
        ColumnVector isShipped = items.getColumn(LineItems.SHIP_DATE).lessOrEqualTo(last)) {
      return items.filter(isShipped);
    }
  }

  private static Table aggregate(Table items) {
    // A product of decimals has the places of both, so these are exact.
    try (Scalar one = Scalar.fromInt(1);
        ColumnVector afterDiscount = one.sub(items.getColumn(LineItems.DISCOUNT));
        ColumnVector discounted = items.getColumn(LineItems.BASE_PRICE).mul(afterDiscount);
        ColumnVector withTax = one.add(items.getColumn(LineItems.TAX));
        ColumnVector charge = discounted.mul(withTax);
        ColumnVector quantity = items.getColumn(LineItems.QUANTITY).castTo(FOR_AVERAGES);
        ColumnVector price = items.getColumn(LineItems.BASE_PRICE).castTo(FOR_AVERAGES);
        ColumnVector discount = items.getColumn(LineItems.DISCOUNT).castTo(FOR_AVERAGES);
        Table input = new Table(
            items.getColumn(LineItems.RETURN_FLAG),
            items.getColumn(LineItems.STATUS),
            quantity,
            price,
            discount,
            discounted,
            charge)) {
      return input.groupBy(SORTED, LineItems.RETURN_FLAG, LineItems.STATUS).aggregate(
          wideSum().onColumn(LineItems.QUANTITY),
          wideSum().onColumn(LineItems.BASE_PRICE),
          wideSum().onColumn(DISCOUNTED_PRICE),
          wideSum().onColumn(CHARGE),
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
