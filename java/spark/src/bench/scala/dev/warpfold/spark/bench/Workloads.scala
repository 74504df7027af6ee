package dev.warpfold.spark.bench

import java.nio.file.{Files, Path}

import org.apache.spark.sql.SparkSession

import dev.warpfold.spark.Tpch

/** The queries, and their Parquet files. */
object Workloads {
  private val LineItemsPerScale = 5990000d
  private val RowsPerFile = 3200000

  private val OnFacts = Seq(
    "sum_100" -> "SELECT k100, sum(amount) FROM facts GROUP BY k100",
    "sum_1m" -> "SELECT k1m, sum(amount) FROM facts GROUP BY k1m",
    "sum_20m" -> "SELECT k20m, sum(amount) FROM facts GROUP BY k20m",
    "string_key" -> "SELECT name, sum(amount), count(*) FROM facts GROUP BY name",
    "decimal_sum_avg" -> "SELECT k100, sum(price), avg(price) FROM facts GROUP BY k100",
    "count_distinct" -> "SELECT k100, count(DISTINCT k1m) FROM facts GROUP BY k100",
    "median" -> "SELECT k100, median(x) FROM facts GROUP BY k100",
    "moving_average" -> """SELECT avg(x) OVER (PARTITION BY k10k ORDER BY id
      |ROWS BETWEEN 29 PRECEDING AND CURRENT ROW) FROM facts""".stripMargin,
    "round_doubles" -> "SELECT round(x * 1.0825, 2) FROM facts"
  )

  /** Each of the further aggregates, in 10,000 groups. */
  private val OfKinds = Seq(
    "skewness" -> "skewness(x), kurtosis(x)",
    "regression" -> "regr_slope(x, amount), regr_r2(x, amount)",
    "max_by" -> "max_by(id, k20m * 100000000 + id)",
    "max_struct" -> "max(struct(k20m, id)).id",
    "mode" -> "mode(k100, true)",
    "approx_count_distinct" -> "approx_count_distinct(k1m)",
    "percentile_approx" -> "percentile_approx(x, 0.5) >= 0",
    "sum_interval" -> "sum(INTERVAL 1 SECOND * amount)"
  ).map { case (name, calls) => (name, s"SELECT k10k, $calls FROM facts GROUP BY k10k") } ++ Seq(
    "pivot" -> "SELECT * FROM (SELECT k10k, k100, amount FROM facts) PIVOT (sum(amount) FOR k100 IN (1, 2, 3, 4))",
    "latest_row" -> """SELECT k1m, x FROM (SELECT *,
      |row_number() OVER (PARTITION BY k1m ORDER BY id DESC) n FROM facts) WHERE n = 1""".stripMargin
  )

  /** The ten questions of the H2O group-by benchmark. */
  private val OnH2o = Seq(
    "SELECT id1, sum(v1) FROM x GROUP BY id1",
    "SELECT id1, id2, sum(v1) FROM x GROUP BY id1, id2",
    "SELECT id3, sum(v1), avg(v3) FROM x GROUP BY id3",
    "SELECT id4, avg(v1), avg(v2), avg(v3) FROM x GROUP BY id4",
    "SELECT id6, sum(v1), sum(v2), sum(v3) FROM x GROUP BY id6",
    "SELECT id4, id5, median(v3), stddev(v3) FROM x GROUP BY id4, id5",
    "SELECT id3, max(v1) - min(v2) FROM x GROUP BY id3",
    """SELECT id6, v3 FROM (SELECT id6, v3,
      |row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) AS n FROM x) WHERE n <= 2""".stripMargin,
    "SELECT id2, id4, power(corr(v1, v2), 2) FROM x GROUP BY id2, id4",
    """SELECT id1, id2, id3, id4, id5, id6, sum(v3), count(*) FROM x
      |GROUP BY id1, id2, id3, id4, id5, id6""".stripMargin
  )

  val AllH2o: Seq[String] = OnH2o.indices.map(at => s"h2o_${at + 1}")
  val Stages: Seq[String] = AllH2o ++ Seq("tpch_1", "tpch_6")
  val Standard: Seq[String] = Seq("tpch_1", "tpch_18") ++ OnFacts.map(_._1)
  val Kinds: Seq[String] = OfKinds.map(_._1)
  val AllTpch: Seq[String] = (1 to 22).map(number => s"tpch_$number")

  def query(name: String): String =
    if (AllTpch.contains(name)) Tpch.query(tpchNumber(name))
    else (OnFacts ++ OfKinds ++ AllH2o.zip(OnH2o)).toMap.apply(name)

  /** Makes views of what the cases read, from a folder that has one for each table. */
  def register(spark: SparkSession, folder: Path, cases: Seq[String]): Unit = {
    val tables = cases.flatMap {
      case name if AllTpch.contains(name) => Tpch.tablesOf(tpchNumber(name))
      case name => Seq(if (AllH2o.contains(name)) "x" else "facts")
    }
    for (table <- tables.distinct) {
      spark.read.parquet(folder.resolve(table).toString).createOrReplaceTempView(table)
    }
  }

  /** As [[register]], and writes those that are missing. The largest have at least these rows. */
  def write(spark: SparkSession, data: Path, rows: Long, cases: Seq[String]): Unit = {
    val folder = data.resolve(s"$rows-rows")
    val files = Math.max(rows / RowsPerFile + 1, 2).toInt
    val (tpch, others) = cases.partition(AllTpch.contains)
    tpch.flatMap(name => Tpch.tablesOf(tpchNumber(name))).distinct.foreach {
      Tpch.register(spark, folder, _, rows / LineItemsPerScale, files)
    }
    if (others.nonEmpty) {
      val facts = folder.resolve("facts")
      if (!Files.exists(facts.resolve("_SUCCESS"))) writeFacts(spark, facts, rows, files)
      spark.read.parquet(facts.toString).createOrReplaceTempView("facts")
    }
  }

  private def tpchNumber(name: String) = name.stripPrefix("tpch_").toInt

  /** Every column but `id` is uniform, in no order. */
  private def writeFacts(spark: SparkSession, path: Path, rows: Long, files: Int): Unit = {
    def below(count: Int, seed: Int) = s"pmod(xxhash64(id, $seed), $count)"
    val facts = spark
      .range(0, rows, 1, files)
      .selectExpr(
        "id",
        s"int(${below(100, 1)}) AS k100",
        s"int(${below(10000, 2)}) AS k10k",
        s"${below(1000000, 3)} AS k1m",
        s"${below(20000000, 4)} AS k20m",
        s"concat('customer-', ${below(10000, 5)}) AS name",
        s"${below(1000000, 6)} AS amount",
        s"CAST(CAST(${below(10000000, 7)} AS DECIMAL(9)) * 0.01 AS DECIMAL(15, 2)) AS price",
        s"${below(1000000, 8)} / 100 AS x"
      )
    facts.write.mode("overwrite").parquet(path.toString)
  }
}
