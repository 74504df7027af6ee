package dev.warpfold.spark

import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.Samples._
import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.shim.Quirks

class AggregateTest extends SparkSuite {
  private def calls(functions: String*)(columns: Seq[String]) =
    (for (function <- functions; column <- columns)
      yield function.replace("?", column)).mkString(", ")

  private val SetElements = Ordered
    .filter(_ != "bytes")
    .filter(column => Quirks.normalisesSets || !Set("f32", "f64", "odd")(column))

  private val Families = Map(
    "sums" -> calls("sum(?)", "try_sum(?)")(Numbers),
    "means" -> calls("avg(?)", "try_avg(?)")(Numbers),
    "counts" -> (calls("count(?)")(
      Ordered :+ "list") + ", count(*), count(i8, word), count_if(flag)"),
    "extremes" -> calls("min(?)", "max(?)")(Ordered),
    "moments" -> calls("var_pop(?)", "var_samp(?)", "stddev_pop(?)", "stddev(?)")(
      Seq("i32", "d15", "odd", "f64")),
    "pairs" -> calls("corr(?, f32)", "covar_pop(i16, ?)", "covar_samp(?, ?)")(
      Seq("i32", "d15", "odd")),
    "shapes" -> calls("9 + skewness(?)", "9 + kurtosis(?)")(Seq("i32", "d15", "odd", "f64")),
    "regressions" -> calls(
      Seq("count", "avgx", "avgy", "sxx", "syy", "sxy", "r2", "slope", "intercept").map(f =>
        s"regr_$f(?, f32)"): _*)(Seq("i32", "f64")),
    "extremes by" -> (calls("max_by(?, id)", "min_by(?, -id)")(
      Ordered ++ Seq("list", "pair")) + ", " +
      calls("min_by(id, struct(?, id))")(Ordered) + ", min(pair), max(pair), min(list), max(list)"),
    "sketches" -> (calls("approx_count_distinct(?)")(
      Ordered) + ", approx_count_distinct(text, 0.3), " +
      calls("percentile_approx(?, 0.5)", "percentile_approx(?, array(0, 0.25, 1))")(
        Numbers.filter(_ != "odd") ++ Seq("day", "at")) +
      ", percentile_approx(i8, array(0.9))"),
    "intervals" -> calls("sum(?)", "try_sum(?)", "avg(?)", "percentile_approx(?, 0.3)", "max(?)")(
      Seq("INTERVAL '1.5' SECOND * i32", "INTERVAL 1 MONTH * i16")),
    "bits" -> (calls("bit_and(?)", "bit_or(?)", "bit_xor(?)")(
      Integers) + ", bool_and(flag), bool_or(flag)"),
    "lists" -> calls("sort_array(collect_list(?))")(
      Ordered.filter(_ != "odd") ++ Seq("list", "pair")),
    "sets" -> calls("sort_array(collect_set(?))")(SetElements),
    "percentiles" -> calls("median(?)", "percentile(?, array(0, 0.1, 0.75, 1))")(Numbers)
  )

  /** Spark's radix sort does not keep the order of a group's rows. */
  private def withStableSorts(body: => Unit) = withConf(
    "spark.sql.sort.enableRadixSort" -> false,
    "spark.sql.objectHashAggregate.sortBased.fallbackThreshold" -> Rows)(body)

  private val Mixed =
    "sum(i64), avg(d15), try_sum(i32), count(word), max(f64), stddev(f32), bit_xor(i8)"

  @TestFactory
  @Tag("long")
  def eachFunctionOnEachType(): Array[DynamicTest] = each(Families.keys.toList) { family =>
    val run = runs(Aggregate, s"SELECT k, ${Families(family)} FROM samples GROUP BY k")
    assertEquals(8, run.outcome.get.size)
    assertEquals(2, run.names.count(_ == Aggregate))
    withConf(BatchRows -> 200, Ansi -> !spark.conf.get(Ansi).toBoolean) {
      runs(Aggregate, s"SELECT many, ${Families(family)} FROM sample_rows GROUP BY many")
    }
  }

  @Test
  @Tag("long")
  def keysOfEachType(): Unit = {
    for (keys <- (Ordered ++ Seq("list", "pair", "k + 1")).grouped(3).map(_.mkString(", "))) {
      runs(Aggregate, s"SELECT $keys, count(*), max(id) FROM samples GROUP BY $keys")
    }
    runs(Aggregate, "SELECT odd, count(*) FROM samples GROUP BY odd", tolerance = 0)
    runs(Aggregate, "SELECT DISTINCT word, flag FROM samples")
    runs(Aggregate, "SELECT k, flag, grouping_id(), sum(i32) FROM samples GROUP BY CUBE (k, flag)")
  }

  @Test
  @Tag("short")
  def percentilesInterpolateToTheLastBit(): Unit =
    runs(
      Aggregate,
      "SELECT k, percentile(f64, array(0.123, 0.9)), median(d25) FROM samples GROUP BY k",
      0)

  @Test
  @Tag("long")
  def picksFollowTheOrderOfTheRows(): Unit = withStableSorts {
    val functions = Seq("first(?)", "last(?)", "first(?, true)", "last(?, true)", "any_value(?)") ++
      Seq("first(?) FILTER (WHERE flag)", "last(?) FILTER (WHERE flag)", "collect_list(?)")
    val picks = calls(functions: _*)(Seq("i32", "d25", "word", "pair"))
    for (rows <- Seq(100, 4096); key <- Seq("k", "many")) withConf(BatchRows -> rows) {
      runs(
        Aggregate,
        s"SELECT $key, $picks FROM (SELECT /*+ COALESCE(1) */ * FROM sample_rows) GROUP BY $key")
    }
  }

  @Test
  def partialPicksMerge(): Unit = withStableSorts {
    // Only the second file has these rows, so the first gives buffers without a value.
    val picks = calls("first(?) FILTER (WHERE id > 1000)", "last(?) FILTER (WHERE id < 9)")(
      Seq("i32", "word"))
    runs(Aggregate, s"SELECT k, $picks FROM samples GROUP BY k")
  }

  @Test
  def filters(): Unit = inBothModes {
    val functions =
      Seq("sum(?)", "avg(?)", "count(?)", "min(?)", "stddev(?)", "median(?)", "corr(?, id)")
    val filtered = calls(functions.map(_ + " FILTER (WHERE flag)"): _*)(Seq("i16", "d15"))
    val guarded = "sum(i32 / k) FILTER (WHERE k > 0), count(*) FILTER (WHERE word > 'a')"
    runs(Aggregate, s"SELECT k, $filtered, $guarded FROM samples GROUP BY k")
  }

  @Test
  @Tag("short")
  def pairsThatAreTooFewOrConstant(): Unit = inBothModes {
    val rows =
      "(1, 3D, 5D), (2, double('NaN'), 1D), (3, 0.1D, 1D), (3, 0.1D, 2D), (3, 0.1D, 4.7D), " +
        "(4, null, 1D), (4, 2D, null), (5, 1000000001D, 1D), (5, 1000000002D, 2D), (5, 1000000004D, 4D)"
    store("pairs", s"SELECT /*+ REPARTITION(2) */ * FROM VALUES $rows t(k, x, y)")
    for (call <- Seq("corr(x, y) FILTER (WHERE k != 3)", "covar_samp(x, y)", "covar_pop(y, x)")) {
      runs(Aggregate, s"SELECT k, $call FROM pairs GROUP BY k", tolerance = 1e-6)
    }
    // Before 4.3, Spark raises an error for the first, and gives its rounding's 0.47 for the second.
    for (rows <- Seq(
        "SELECT * FROM pairs WHERE k = 3",
        "SELECT id * 0 k, 3.71D + id * 0 x, id y FROM range(0, 162, 1, 3)")) {
      val run = new Run(spark.sql(s"SELECT corr(x, y) FROM ($rows) GROUP BY k"))
      assertEquals(List(null), run.outcome.get.map(_.get(0)))
    }
    stays(
      "SELECT k, corr(x, int(assert_true(x > 0) IS NULL)) FROM pairs WHERE k = 4 GROUP BY k",
      "corr of an expression could raise an error for a row that it skips"
    )
  }

  @Test
  def distinctValues(): Unit = {
    val one =
      runs(Aggregate, s"SELECT k, count(DISTINCT word), $Mixed, median(i8) FROM samples GROUP BY k")
    assertEquals(4, one.names.count(_ == Aggregate))
    runs(Aggregate, "SELECT count(DISTINCT odd) FROM samples")
    withConf(Ansi -> false) {
      runs(
        Aggregate,
        "SELECT k, count(DISTINCT i8), sum(DISTINCT d7), avg(f64) FROM samples GROUP BY k")
    }
  }

  @Test
  def withoutKeysOrRows(): Unit = withConf(Force -> true) {
    val all = s"$Mixed, count(*), min(word), median(i8), sort_array(collect_list(k))"
    for (where <- Seq("true", "id < 0", "k = 6"); table <- Seq("samples", "sample_rows")) {
      assertEquals(1, runs(Aggregate, s"SELECT $all FROM $table WHERE $where").outcome.get.size)
    }
    assertEquals(
      1,
      runs(Aggregate, "SELECT count(*) FROM range(5) WHERE id > 9 LIMIT 3").outcome.get.size)
    withConf(Adaptive -> false)(
      runs(Aggregate, s"SELECT k, $all FROM samples WHERE id < 0 GROUP BY k"))
  }

  @TestFactory
  @Tag("short")
  def overflows(): Array[DynamicTest] = {
    val (long, wide) = ("9000000000000000000L", s"CAST('9${"0" * 37}' AS DECIMAL(38, 0))")
    val totals = Seq(
      s"sum($long)",
      s"try_sum($long)",
      s"sum($wide)",
      s"try_sum($wide)",
      s"avg($wide)",
      s"try_avg($wide)")
    each(totals) { total =>
      // Four such decimals wrap back into range in 128 bits. Each half of two rows fits by itself.
      for (rows <- Seq("range(0, 8, 1, 2)", "range(0, 2, 1, 2)")) inBothModes {
        val run = runs(Aggregate, s"SELECT id > 99, $total FROM $rows GROUP BY 1")
        assertEquals(
          spark.conf.get(Ansi).toBoolean && !total.startsWith("try"),
          run.outcome.isFailure)
      }
    }
  }

  @Test
  def aPartialStageThatDoesNotReducePassesItsRowsOn(): Unit = withConf(BatchRows -> 100) {
    inBothModes {
      val picks = "first(i8) FILTER (WHERE flag), last(i16, true), sum(d7) FILTER (WHERE flag)"
      val run = runs(Aggregate, s"SELECT id, $Mixed, $picks FROM sample_rows GROUP BY id")
      assertEquals(Rows - 200L, run.metric(Aggregate, "passedRows"))
      runs(Aggregate, s"SELECT many, count(DISTINCT k), $Mixed FROM sample_rows GROUP BY many")
    }
    assertEquals(
      0,
      runs(Aggregate, s"SELECT k, $Mixed FROM sample_rows GROUP BY k")
        .metric(Aggregate, "passedRows"))
  }

  @TestFactory
  @Tag("short")
  def buffersAreSparksOwn(): Array[DynamicTest] = each(Families.keys.toList) { family =>
    for (sparkMerges <- Seq(true, false)) {
      val query = s"SELECT k, ${Families(family)} FROM samples GROUP BY k"
      val expected = withConf("spark.warpfold.enabled" -> false)(spark.sql(query).collect().toList)
      val found = withConf(Adaptive -> false)(MixedStages.collect(spark, query, sparkMerges))
      assertEquals(None, Answers.difference(expected, found, 1e-9), s"Spark merges: $sparkMerges")
    }
  }
}
