package dev.warpfold.duckdb;

import static dev.warpfold.query.Expr.col;
import static dev.warpfold.query.Expr.count;
import static dev.warpfold.query.Expr.lit;
import static dev.warpfold.query.Expr.when;

import dev.warpfold.query.Expr;
import dev.warpfold.query.Join;
import dev.warpfold.query.Query;
import dev.warpfold.query.Window;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.function.Supplier;

/** TPC-H's queries, with their joins in a good order and each filter on its own table. */
final class TpchQueries {
  private static final Expr VOLUME = col("l_extendedprice").times(lit(1).minus(col("l_discount")));
  private static final Expr IS_LATE = col("l_commitdate").lt(col("l_receiptdate"));

  private final Query customer;
  private final Query lineitem;
  private final Query nation;
  private final Query orders;
  private final Query part;
  private final Query partsupp;
  private final Query region;
  private final Query supplier;

  TpchQueries(Path folder) {
    customer = Query.parquet(folder.resolve("customer.parquet"));
    lineitem = Query.parquet(folder.resolve("lineitem.parquet"));
    nation = Query.parquet(folder.resolve("nation.parquet"));
    orders = Query.parquet(folder.resolve("orders.parquet"));
    part = Query.parquet(folder.resolve("part.parquet"));
    partsupp = Query.parquet(folder.resolve("partsupp.parquet"));
    region = Query.parquet(folder.resolve("region.parquet"));
    supplier = Query.parquet(folder.resolve("supplier.parquet"));
  }

  /** Numbers are from 1. */
  Query get(int number) {
    List<Supplier<Query>> all = List.of(this::q1, this::q2, this::q3, this::q4, this::q5, this::q6,
        this::q7, this::q8, this::q9, this::q10, this::q11, this::q12, this::q13, this::q14,
        this::q15, this::q16, this::q17, this::q18, this::q19, this::q20, this::q21, this::q22);
    return all.get(number - 1).get();
  }

  private static Join on(String left, String right) {
    return Join.inner().on(left, right);
  }

  private static Join among(String left, String right) {
    return Join.semi().on(left, right);
  }

  private static Expr inMonths(String column, int year, int month, int months) {
    LocalDate first = LocalDate.of(year, month, 1);
    return col(column).ge(first).and(col(column).lt(first.plusMonths(months)));
  }

  private Query nationsOf(String name) {
    return nation.join(region.filter(col("r_name").eq(name)), among("n_regionkey", "r_regionkey"));
  }

  private Query suppliersOf(String name) {
    return supplier.join(
        nation.filter(col("n_name").eq(name)), among("s_nationkey", "n_nationkey"));
  }

  private Query q1() {
    return lineitem.filter(col("l_shipdate").le(LocalDate.of(1998, 9, 2)))
        .groupBy("l_returnflag", "l_linestatus")
        .aggregate(col("l_quantity").sum(), col("l_extendedprice").sum(), VOLUME.sum(),
            VOLUME.times(lit(1).plus(col("l_tax"))).sum(), col("l_quantity").mean(),
            col("l_extendedprice").mean(), col("l_discount").mean(), count())
        .orderBy("l_returnflag", "l_linestatus");
  }

  private Query q2() {
    Query european = supplier.join(nationsOf("EUROPE"), on("s_nationkey", "n_nationkey"));
    Query offers = partsupp
        .join(part.filter(col("p_size").eq(15).and(col("p_type").like("%BRASS"))),
            on("ps_partkey", "p_partkey"))
        .join(european, on("ps_suppkey", "s_suppkey"));
    Expr least = col("ps_supplycost").min().over(Window.partitionBy("p_partkey"));
    return offers.withColumn("least", least)
        .filter(col("ps_supplycost").eq(col("least")))
        .select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone",
            "s_comment")
        .orderBy(col("s_acctbal").desc(), col("n_name"), col("s_name"), col("p_partkey"))
        .limit(100);
  }

  private Query q3() {
    LocalDate day = LocalDate.of(1995, 3, 15);
    Query open = orders.filter(col("o_orderdate").lt(day))
        .join(customer.filter(col("c_mktsegment").eq("BUILDING")), among("o_custkey", "c_custkey"));
    return lineitem.filter(col("l_shipdate").gt(day))
        .join(open, on("l_orderkey", "o_orderkey"))
        .groupBy("l_orderkey", "o_orderdate", "o_shippriority")
        .aggregate(VOLUME.sum().as("revenue"))
        .select("l_orderkey", "revenue", "o_orderdate", "o_shippriority")
        .orderBy(col("revenue").desc(), col("o_orderdate"))
        .limit(10);
  }

  private Query q4() {
    return orders.filter(inMonths("o_orderdate", 1993, 7, 3))
        .join(lineitem.filter(IS_LATE), among("o_orderkey", "l_orderkey"))
        .groupBy("o_orderpriority").aggregate(count())
        .orderBy("o_orderpriority");
  }

  private Query q5() {
    Query asian = customer.join(nationsOf("ASIA"), on("c_nationkey", "n_nationkey"));
    Query placed = orders.filter(inMonths("o_orderdate", 1994, 1, 12))
        .join(asian, on("o_custkey", "c_custkey"));
    return lineitem.join(placed, on("l_orderkey", "o_orderkey"))
        .join(supplier, among("l_suppkey", "s_suppkey").on("c_nationkey", "s_nationkey"))
        .groupBy("n_name").aggregate(VOLUME.sum().as("revenue"))
        .orderBy(col("revenue").desc());
  }

  private Query q6() {
    return lineitem
        .filter(inMonths("l_shipdate", 1994, 1, 12)
            .and(col("l_discount").between(new BigDecimal("0.05"), new BigDecimal("0.07")))
            .and(col("l_quantity").lt(24)))
        .aggregate(col("l_extendedprice").times(col("l_discount")).sum());
  }

  private Query q7() {
    Query two = nation.filter(col("n_name").in("FRANCE", "GERMANY"));
    Query sellers = supplier.join(two, on("s_nationkey", "n_nationkey"))
        .select(col("s_suppkey"), col("n_name").as("supp_nation"));
    Query buyers = customer.join(two, on("c_nationkey", "n_nationkey"))
        .select(col("c_custkey"), col("n_name").as("cust_nation"));
    return lineitem.filter(inMonths("l_shipdate", 1995, 1, 24))
        .join(sellers, on("l_suppkey", "s_suppkey"))
        .join(orders.join(buyers, on("o_custkey", "c_custkey")),
            on("l_orderkey", "o_orderkey").matching(col("supp_nation").ne(col("cust_nation"))))
        .groupBy(col("supp_nation"), col("cust_nation"), col("l_shipdate").year().as("l_year"))
        .aggregate(VOLUME.sum())
        .orderBy("supp_nation", "cust_nation", "l_year");
  }

  private Query q8() {
    Query american = customer.join(nationsOf("AMERICA"), among("c_nationkey", "n_nationkey"));
    Query placed = orders.filter(inMonths("o_orderdate", 1995, 1, 24))
        .join(american, among("o_custkey", "c_custkey"));
    Expr brazilian = when(col("n_name").eq("BRAZIL"), VOLUME).otherwise(0);
    return lineitem
        .join(part.filter(col("p_type").eq("ECONOMY ANODIZED STEEL")),
            among("l_partkey", "p_partkey"))
        .join(placed, on("l_orderkey", "o_orderkey"))
        .join(supplier, on("l_suppkey", "s_suppkey"))
        .join(nation, on("s_nationkey", "n_nationkey"))
        .groupBy(col("o_orderdate").year().as("o_year"))
        .aggregate(brazilian.sum().divide(VOLUME.sum()))
        .orderBy("o_year");
  }

  private Query q9() {
    Query green = part.filter(col("p_name").like("%green%"));
    Query offers = partsupp.join(green, among("ps_partkey", "p_partkey"))
        .join(supplier, on("ps_suppkey", "s_suppkey"))
        .join(nation, on("s_nationkey", "n_nationkey"));
    return lineitem.join(offers, on("l_partkey", "ps_partkey").on("l_suppkey", "ps_suppkey"))
        .join(orders, on("l_orderkey", "o_orderkey"))
        .groupBy(col("n_name"), col("o_orderdate").year().as("o_year"))
        .aggregate(VOLUME.minus(col("ps_supplycost").times(col("l_quantity"))).sum())
        .orderBy(col("n_name"), col("o_year").desc());
  }

  private Query q10() {
    return lineitem.filter(col("l_returnflag").eq("R"))
        .join(orders.filter(inMonths("o_orderdate", 1993, 10, 3)), on("l_orderkey", "o_orderkey"))
        .groupBy("o_custkey").aggregate(VOLUME.sum().as("revenue"))
        .join(customer, on("o_custkey", "c_custkey"))
        .join(nation, on("c_nationkey", "n_nationkey"))
        .select("c_custkey", "c_name", "revenue", "c_acctbal", "n_name", "c_address", "c_phone",
            "c_comment")
        .orderBy(col("revenue").desc())
        .limit(20);
  }

  private Query q11() {
    Query stock = partsupp.join(suppliersOf("GERMANY"), among("ps_suppkey", "s_suppkey"));
    Expr value = col("ps_supplycost").times(col("ps_availqty")).sum();
    return stock.groupBy("ps_partkey").aggregate(value.as("value"))
        .join(stock.aggregate(value.times(new BigDecimal("0.0001")).as("least")),
            Join.semi().matching(col("value").gt(col("least"))))
        .orderBy(col("value").desc());
  }

  private Query q12() {
    Expr isUrgent = col("o_orderpriority").in("1-URGENT", "2-HIGH");
    Query shipped = lineitem.filter(col("l_shipmode").in("MAIL", "SHIP").and(IS_LATE)
        .and(col("l_shipdate").lt(col("l_commitdate")))
        .and(inMonths("l_receiptdate", 1994, 1, 12)));
    return orders.join(shipped, on("o_orderkey", "l_orderkey"))
        .groupBy("l_shipmode")
        .aggregate(when(isUrgent, 1).otherwise(0).sum(), when(isUrgent, 0).otherwise(1).sum())
        .orderBy("l_shipmode");
  }

  private Query q13() {
    return customer
        .join(orders.filter(col("o_comment").like("%special%requests%").not()),
            Join.left().on("c_custkey", "o_custkey"))
        .groupBy("c_custkey").aggregate(count(col("o_orderkey")).as("c_count"))
        .groupBy("c_count").aggregate(count().as("custdist"))
        .orderBy(col("custdist").desc(), col("c_count").desc());
  }

  private Query q14() {
    Expr promoted = when(col("p_type").like("PROMO%"), VOLUME).otherwise(0);
    return lineitem.filter(inMonths("l_shipdate", 1995, 9, 1))
        .join(part, on("l_partkey", "p_partkey"))
        .aggregate(promoted.sum().times(100).divide(VOLUME.sum()));
  }

  private Query q15() {
    return lineitem.filter(inMonths("l_shipdate", 1996, 1, 3))
        .groupBy("l_suppkey").aggregate(VOLUME.sum().as("revenue"))
        .withColumn("most", col("revenue").max().over(Window.all()))
        .filter(col("revenue").eq(col("most")))
        .join(supplier, on("l_suppkey", "s_suppkey"))
        .select("s_suppkey", "s_name", "s_address", "s_phone", "revenue")
        .orderBy("s_suppkey");
  }

  private Query q16() {
    Query wanted = part.filter(col("p_brand").ne("Brand#45")
        .and(col("p_type").like("MEDIUM POLISHED%").not())
        .and(col("p_size").in(49, 14, 23, 45, 19, 3, 36, 9)));
    return partsupp.join(wanted, on("ps_partkey", "p_partkey"))
        .join(supplier.filter(col("s_comment").like("%Customer%Complaints%")),
            Join.nullAwareAnti().on("ps_suppkey", "s_suppkey"))
        .groupBy("p_brand", "p_type", "p_size")
        .aggregate(col("ps_suppkey").countDistinct().as("suppliers"))
        .orderBy(col("suppliers").desc(), col("p_brand"), col("p_type"), col("p_size"));
  }

  private Query q17() {
    Query boxes = part.filter(col("p_brand").eq("Brand#23").and(col("p_container").eq("MED BOX")));
    Expr usual = col("l_quantity").mean().over(Window.partitionBy("l_partkey"));
    return lineitem.join(boxes, among("l_partkey", "p_partkey"))
        .withColumn("usual", usual)
        .filter(col("l_quantity").lt(col("usual").times(new BigDecimal("0.2"))))
        .aggregate(col("l_extendedprice").sum().divide(7));
  }

  private Query q18() {
    Query large = lineitem.groupBy("l_orderkey").aggregate(col("l_quantity").sum().as("quantity"))
        .filter(col("quantity").gt(300));
    return orders.join(large, on("o_orderkey", "l_orderkey"))
        .join(customer, on("o_custkey", "c_custkey"))
        .select("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "quantity")
        .orderBy(col("o_totalprice").desc(), col("o_orderdate"))
        .limit(100);
  }

  private static Expr partOf(String brand, int size, Object... containers) {
    return col("p_brand").eq(brand).and(col("p_container").in(containers))
        .and(col("p_size").between(1, size));
  }

  private Query q19() {
    Expr least = when(partOf("Brand#12", 5, "SM CASE", "SM BOX", "SM PACK", "SM PKG"), 1)
        .orWhen(partOf("Brand#23", 10, "MED BAG", "MED BOX", "MED PKG", "MED PACK"), 10)
        .orWhen(partOf("Brand#34", 15, "LG CASE", "LG BOX", "LG PACK", "LG PKG"), 20);
    return lineitem
        .filter(col("l_shipmode").in("AIR", "AIR REG")
            .and(col("l_shipinstruct").eq("DELIVER IN PERSON")))
        .join(part.withColumn("least", least).filter(col("least").isNotNull()),
            among("l_partkey", "p_partkey")
                .matching(col("l_quantity").between(col("least"), col("least").plus(10))))
        .aggregate(VOLUME.sum());
  }

  private Query q20() {
    Query shipped = lineitem.filter(inMonths("l_shipdate", 1994, 1, 12))
        .join(part.filter(col("p_name").like("forest%")), among("l_partkey", "p_partkey"))
        .groupBy("l_partkey", "l_suppkey").aggregate(col("l_quantity").sum().as("quantity"));
    Query excess = partsupp.join(shipped, among("ps_partkey", "l_partkey")
        .on("ps_suppkey", "l_suppkey").matching(col("ps_availqty").times(2).gt(col("quantity"))));
    return suppliersOf("CANADA").join(excess, among("s_suppkey", "ps_suppkey"))
        .select("s_name", "s_address")
        .orderBy("s_name");
  }

  private Query q21() {
    Expr[] other = {col("l_orderkey").as("other_order"), col("l_suppkey").as("other_supplier")};
    Expr differs = col("other_supplier").ne(col("l_suppkey"));
    return lineitem.filter(IS_LATE)
        .join(suppliersOf("SAUDI ARABIA"), on("l_suppkey", "s_suppkey"))
        .join(orders.filter(col("o_orderstatus").eq("F")), among("l_orderkey", "o_orderkey"))
        .join(lineitem.filter(IS_LATE).select(other),
            Join.anti().on("l_orderkey", "other_order").matching(differs))
        .join(lineitem.select(other), among("l_orderkey", "other_order").matching(differs))
        .groupBy("s_name").aggregate(count().as("numwait"))
        .orderBy(col("numwait").desc(), col("s_name"))
        .limit(100);
  }

  private Query q22() {
    Query chosen = customer.withColumn("code", col("c_phone").substring(1, 2))
        .filter(col("code").in("13", "31", "23", "29", "30", "18", "17"));
    Query usual =
        chosen.filter(col("c_acctbal").gt(0)).aggregate(col("c_acctbal").mean().as("usual"));
    return chosen.join(usual, Join.semi().matching(col("c_acctbal").gt(col("usual"))))
        .join(orders, Join.anti().on("c_custkey", "o_custkey"))
        .groupBy("code").aggregate(count(), col("c_acctbal").sum())
        .orderBy("code");
  }
}
