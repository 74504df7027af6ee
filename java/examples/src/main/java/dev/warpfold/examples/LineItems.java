package dev.warpfold.examples;

import dev.warpfold.ColumnVector;
import dev.warpfold.Table;
import dev.warpfold.query.Field;
import dev.warpfold.query.Query;
import dev.warpfold.query.Type;
import io.trino.tpch.Distributions;
import io.trino.tpch.LineItem;
import io.trino.tpch.LineItemGenerator;
import io.trino.tpch.TextPool;
import java.nio.file.Path;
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
  private static final Type AMOUNT = Type.decimal(15, 2);
  private static final List<Field> SCHEMA = List.of(
      new Field("l_returnflag", Type.STRING),
      new Field("l_linestatus", Type.STRING),
      new Field("l_quantity", AMOUNT),
      new Field("l_extendedprice", AMOUNT),
      new Field("l_discount", AMOUNT),
      new Field("l_tax", AMOUNT),
      new Field("l_shipdate", Type.DATE));

  /** About 100,000 rows a part, which is all that a thread keeps on the heap. */
  private static final int PARTS_PER_SCALE = 60;

  /** Only the comments, which we drop, come from the pool. The standard one takes 300 MB. */
  private static final int TEXT_POOL_BYTES = 1 << 16;

  private final Distributions distributions = Distributions.getDefaultDistributions();
  private final TextPool text = new TextPool(TEXT_POOL_BYTES, distributions);
  private final double scale;
  private final int parts;
  private final DoubleConsumer progress;
  private int done;
  private long rows;

  private LineItems(double scale, DoubleConsumer progress) {
    this.scale = scale;
    this.parts = (int) Math.ceil(scale * PARTS_PER_SCALE);
    this.progress = progress;
  }

  /** Writes a Parquet file, and returns its rows. Reports the fraction done as it goes. */
  static long write(double scale, Path file, DoubleConsumer progress) {
    LineItems items = new LineItems(scale, progress);
    Query.of(SCHEMA, items::next).writeParquet(file);
    return items.rows;
  }

  /** A part from each core, end to end. */
  private Table next() {
    Table[] batch = new Table[Math.min(parts - done, Runtime.getRuntime().availableProcessors())];
    if (batch.length == 0) {
      return null;
    }
    try {
      IntStream.range(0, batch.length).parallel().forEach(i ->
          batch[i] = load(new LineItemGenerator(scale, done + i + 1, parts, distributions, text)));
      done += batch.length;
      rows += Arrays.stream(batch).mapToLong(Table::getRowCount).sum();
      progress.accept((double) done / parts);
      return Table.concatenate(batch);
    } finally {
      Arrays.stream(batch).filter(Objects::nonNull).forEach(Table::close);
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
