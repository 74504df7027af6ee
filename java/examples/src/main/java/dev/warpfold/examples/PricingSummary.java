package dev.warpfold.examples;

import static dev.warpfold.query.Expr.col;
import static dev.warpfold.query.Expr.count;
import static dev.warpfold.query.Expr.lit;

import dev.warpfold.query.Expr;
import dev.warpfold.query.Query;
import java.nio.file.Path;
import java.time.LocalDate;

/** TPC-H query 1, the pricing summary report. */
final class PricingSummary {
  private PricingSummary() {}

  /** Returns the report on a Parquet file of {@code lineitem}, with amounts to two places. */
  static Query of(Path lineitem) {
    Expr discounted = col("l_extendedprice").times(lit(1).minus(col("l_discount")));
    return Query.parquet(lineitem)
        .filter(col("l_shipdate").le(LocalDate.of(1998, 12, 1).minusDays(90)))
        .groupBy("l_returnflag", "l_linestatus")
        .aggregate(
            col("l_quantity").sum().as("sum_qty"),
            col("l_extendedprice").sum().as("sum_base_price"),
            discounted.sum().round(2).as("sum_disc_price"),
            discounted.times(lit(1).plus(col("l_tax"))).sum().round(2).as("sum_charge"),
            col("l_quantity").mean().round(2).as("avg_qty"),
            col("l_extendedprice").mean().round(2).as("avg_price"),
            col("l_discount").mean().round(2).as("avg_disc"),
            count().as("count_order"))
        .orderBy("l_returnflag", "l_linestatus");
  }
}
