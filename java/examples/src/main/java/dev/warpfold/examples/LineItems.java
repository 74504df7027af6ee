package dev.warpfold.examples;

import dev.warpfold.ColumnVector;
import dev.warpfold.Table;
import io.trino.tpch.Distributions;
import io.trino.tpch.LineItem;
import io.trino.tpch.LineItemGenerator;
import io.trino.tpch.TextPool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** Generates the columns of TPC-H's {@code lineitem} that query 1 reads. */
final class LineItems {
  static final int RETURN_FLAG = 0;
  static final int STATUS = 1;
  static final int QUANTITY = 2;
  static final int BASE_PRICE = 3;
  static final int DISCOUNT = 4;
  static final int TAX = 5;
  static final int SHIP_DATE = 6;

  /** About 100,000 rows a part, which is all that a thread keeps on the heap. */
  private static final int PARTS_PER_SCALE = 60;

  /** Only the comments, which we drop, come from the pool. The standard one takes 300 MB. */
  private static final int TEXT_POOL_BYTES = 1 << 16;

  private LineItems() {}

  /** Returns the table, which the caller closes. Reports the fraction done after each part. */
  static Table generate(double scale, DoubleConsumer progress) {
    Distributions distributions = Distributions.getDefaultDistributions();
    TextPool text = new TextPool(TEXT_POOL_BYTES, distributions);
    Table[] parts = new Table[(int) Math.ceil(scale * PARTS_PER_SCALE)];
    try {
      IntStream.range(0, parts.length).parallel().forEach(index -> {
        Table part =
            load(new LineItemGenerator(scale, index + 1, parts.length, distributions, text));
        synchronized (parts) {
          parts[index] = part;
          long done = Arrays.stream(parts).filter(Objects::nonNull).count();
          progress.accept((double) done / parts.length);
        }
      });
      return Table.concatenate(parts);
    } finally {
      Arrays.stream(parts).filter(Objects::nonNull).forEach(Table::close);
    }
  }

  private static Table load(Iterable<LineItem> generator) {
    List<LineItem> items = new ArrayList<>();
    generator.forEach(items::add);
    try (ColumnVector flag = strings(items, LineItem::getReturnFlag);
        ColumnVector status = strings(items, LineItem::getStatus);
        ColumnVector quantity = hundredths(items, item -> item.getQuantity() * 100);
        ColumnVector price = hundredths(items, LineItem::getExtendedPriceInCents);
        ColumnVector discount = hundredths(items, LineItem::getDiscountPercent);
        ColumnVector tax = hundredths(items, LineItem::getTaxPercent);
        ColumnVector shipDate =
            ColumnVector.daysFromInts(items.stream().mapToInt(LineItem::getShipDate).toArray())) {
      return new Table(flag, status, quantity, price, discount, tax, shipDate);
    }
  }

  private static ColumnVector strings(List<LineItem> items, Function<LineItem, String> field) {
    return ColumnVector.fromStrings(items.stream().map(field).toArray(String[]::new));
  }

  private static ColumnVector hundredths(List<LineItem> items, ToLongFunction<LineItem> unscaled) {
    // A column's scale is a power of ten, so it has the opposite sign to BigDecimal's.
    return ColumnVector.decimalFromLongs(-2, items.stream().mapToLong(unscaled).toArray());
  }
}
