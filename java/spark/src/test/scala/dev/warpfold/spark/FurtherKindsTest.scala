package dev.warpfold.spark

import org.apache.spark.sql.Row
import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Assumptions.assumeTrue

import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.shim.{Quirks, Shim}

/** The edges of sketches, modes, regressions, pivots and the like. */
class FurtherKindsTest extends SparkSuite {
  private def of(rows: String, calls: String): List[String] = {
    store("few", s"SELECT /*+ COALESCE(1) */ * FROM $rows")
    val run = withConf(Force -> true)(runs(Aggregate, s"SELECT $calls FROM few"))
    run.outcome.get.head.toSeq.toList.map {
      case items: scala.collection.Seq[_] => items.mkString(" ")
      case value => String.valueOf(value)
    }
  }

  @Test
  @Tag("short")
  def distinctCountsAreSparksVeryNumbers(): Unit = {
    val calls = Seq("int(id), 0.3", "id, 0.3", "id", "string(id), 0.01")
    assertEquals(
      List("795", "441", "698", "702"),
      of("range(700)", calls.map(call => s"approx_count_distinct($call)").mkString(", ")))
    runs(
      Aggregate,
      "SELECT id % 3, approx_count_distinct(id) FROM range(0, 300000, 1, 3) GROUP BY 1")
    assertEquals(
      List("0", "null"),
      of("range(0)", "approx_count_distinct(id), percentile_approx(id, 0.5)"))
  }

  @Test
  def percentilesOfFewValuesAreExact(): Unit = {
    val calls = "percentile_approx(n, array(0.25, 0.5, 1)), percentile_approx(x, array(0.5, 1))"
    val rows = "VALUES (1, int(NULL)), (2, NULL), (8, NULL), (9, NULL) t(n, x)"
    assertEquals(List("1 2 9", "null"), of(rows, calls))
    // Spark may lose the least value beside a NaN.
    val odd = "SELECT percentile_approx(x, array(0, 1)) FROM VALUES 1D, double('NaN') t(x)"
    assertEquals("1.0 NaN", spark.sql(odd).head().getSeq[Double](0).mkString(" "))
  }

  /** Whichever engine has each stage. */
  @TestFactory
  def percentilesOfManyKeepTheirRankError(): Array[DynamicTest] =
    each(Seq("id * 7919 % 60000", "bigint(1e9 / (1 + id * 7919 % 60000))", "id div 25000", "id")) {
      value =>
        val (accuracy, fractions) = (100, (0 to 20).map(_ / 20d))
        val rows = s"(SELECT id % 1 k, $value x FROM range(0, 60000, 1, 7))"
        val sorted = spark.sql(s"SELECT x FROM $rows").collect().map(_.getLong(0)).sorted
        val query =
          s"SELECT k, percentile_approx(x, array(${fractions.mkString(", ")}), $accuracy) FROM $rows GROUP BY k"
        val mixed =
          withConf(Adaptive -> false)(Seq(true, false).map(MixedStages.collect(spark, query, _)))
        for (Seq(Row(_, found: scala.collection.Seq[_])) <- mixed :+ spark
            .sql(query)
            .collect()
            .toList;
          (fraction, one) <- fractions.zip(found.map(_.toString.toLong))) {
          val (rank, slack) = (fraction * sorted.length, sorted.length / accuracy + 1)
          val (first, last) = (sorted.indexOf(one), sorted.lastIndexOf(one))
          assertTrue(
            first >= 0 && first <= rank + slack && last >= rank - slack,
            s"$fraction: $first to $last")
        }
    }

  @Test
  @Tag("short")
  def momentsAreStable(): Unit = {
    val rows = "VALUES (1000000001D, 1D), (1000000002D, 2D), (1000000004D, 4D) t(x, y)"
    store("few", s"SELECT /*+ REPARTITION(2) */ * FROM $rows")
    val query = "SELECT corr(x, x), skewness(x) / skewness(y), kurtosis(x) / kurtosis(y) FROM few"
    val ratios = withConf(Force -> true)(spark.sql(query).head()).toSeq
    ratios.foreach(ratio => assertEquals(1d, ratio.asInstanceOf[Double], 1e-6))
    val constant = "(SELECT id % 2 k, 0.1D + id * 0 x, id y FROM range(0, 1000, 1, 7))"
    val run =
      runs(Aggregate, s"SELECT skewness(x), kurtosis(x), regr_sxx(y, x) FROM $constant GROUP BY k")
    assertEquals(List.fill(2)(Row(null, null, 0d)), run.outcome.get)
  }

  @Test
  @Tag("short")
  def aRegressionOnAConstant(): Unit = {
    val found = of(
      "VALUES (1, 6), (2, 6), (4, 6) t(n, c)",
      "regr_slope(n, c), regr_sxx(n, c), regr_r2(n, c), regr_r2(c, n)")
    assertEquals(List("null", "0.0"), found.take(2))
    assertEquals(List("1.0", "null"), found.drop(2).sorted)
  }

  @Test
  @Tag("short")
  def theLastOfATieIsTheExtreme(): Unit = {
    val calls = "max_by(v, x), min_by(v, x)"
    assertEquals(List("b", "b"), of("VALUES ('a', 0D), ('b', -0D) t(v, x)", calls))
    assertEquals(List("null", "c"), of("VALUES (NULL, double('NaN')), ('c', 1D) t(v, x)", calls))
    assertEquals(List("null", "null"), of("VALUES ('a', double(NULL)) t(v, x)", calls))
    runs(Aggregate, "SELECT k, max_by(word, id) FILTER (WHERE flag) FROM samples GROUP BY k")
  }

  @Test
  @Tag("short")
  def modes(): Unit = {
    val rows =
      "VALUES (3, 'b'), (3, 'b'), (8, 'a longer one'), (8, NULL), (NULL, NULL), (NULL, NULL), (NULL, NULL) t(n, s)"
    assertEquals(List("b", "3"), of(rows, "mode(s), mode(nullif(n, 8))"))
    assumeTrue(Shim.sparkRelease != "3.5")
    val ordered = Seq("", "DESC").map(way => s"mode() WITHIN GROUP (ORDER BY n $way)")
    assertEquals(List("3", "3", "8"), of(rows, ("mode(n, true)" +: ordered).mkString(", ")))
    val columns = Samples.Ordered
      .filter(_ != "bytes")
      .filter(Quirks.normalisesModes || !Set("f32", "f64", "odd")(_))
    val query =
      s"SELECT k, ${columns.map(of => s"mode($of, true)").mkString(", ")} FROM samples GROUP BY k"
    val expected = runs(Aggregate, query, 0).outcome.get
    for (sparkMerges <- Seq(true, false)) {
      val found = withConf(Adaptive -> false)(MixedStages.collect(spark, query, sparkMerges))
      assertEquals(None, Answers.difference(expected, found, 0))
    }
    if (Quirks.normalisesModes) {
      assertEquals(List("0.0"), of("VALUES -0D, -0D, 0D, 0D, 1D, 1D, 1D t(x)", "mode(x)"))
    }
  }

  @TestFactory
  @Tag("short")
  def pivots(): Array[DynamicTest] = each(
    Seq(
      "(SELECT many, k, i32 FROM samples) PIVOT (sum(i32) FOR k IN (0, 2, 6, 99, NULL))",
      "(SELECT k, word, d15 FROM samples) PIVOT (avg(d15) a, count(d15) n FOR word IN ('', 'thé', 'x'))",
      "(SELECT day, flag FROM samples) PIVOT (max(flag) FOR day IN (DATE'1970-01-02', DATE'1970-01-03'))"
    )) { pivot =>
    val run = withConf(Force -> true)(runs(Aggregate, s"SELECT * FROM $pivot"))
    assertEquals(4, run.names.count(_ == Aggregate))
  }

  @Test
  @Tag("short")
  def intervalsThatOverflow(): Unit = inBothModes {
    for (large <- Seq("INTERVAL 100000000 YEARS", "INTERVAL '100000000' DAY");
      total <- Seq("sum", "try_sum", "avg"); tasks <- Seq(1, 2)) {
      val run =
        runs(Aggregate, s"SELECT $total($large) FROM range(0, 2, 1, $tasks) GROUP BY id > 9")
      assertEquals(total != "try_sum", run.outcome.isFailure)
    }
  }

  @Test
  def duplicatesAreDroppedWithoutASort(): Unit = {
    val run = new Run(spark.table("samples").drop("list", "pair").dropDuplicates("many"))
    assertEquals((Nil, false), (run.reasons, run.names.contains("Sort")))
    val all = spark.table("samples").select("many", "id", "text").collect().toSet
    val kept = run.outcome.get.map(row => Row(Seq("many", "id", "text").map(row.getAs[Any]): _*))
    assertEquals(all.map(_.get(0)).size, kept.size)
    assertTrue(kept.forall(all))
  }

  @Test
  def aPartialStageKeepsTheDigitsOfALargeMean(): Unit = {
    val calls = "var_pop(x), regr_sxx(id, x), kurtosis(x), abs(skewness(x)) < 1e-9"
    runs(
      Aggregate,
      s"SELECT $calls FROM (SELECT id, 1.7e15 + id x FROM range(0, 400000, 1, 4)) GROUP BY id % 1")
  }

  @Test
  def aPercentileOfDecimalsIsReadAsSparkLeavesIt(): Unit = {
    store("prices", "SELECT * FROM VALUES (1, 30.00), (2, 9999999999999999.99) t(k, price)")
    runs(Aggregate, "SELECT k, percentile_approx(price, 1) FROM prices GROUP BY k")
    for (read <- Seq("string(%s)", "%s > 5")) {
      stays(
        s"SELECT k, ${read.format("percentile_approx(price, 1)")} FROM prices GROUP BY k",
        "an expression reads an approximate percentile of decimals")
    }
  }

  @TestFactory
  def inWindows(): Array[DynamicTest] = each(
    Seq(
      "ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING",
      "ROWS BETWEEN 2 FOLLOWING AND 9 FOLLOWING",
      "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW")) { frame =>
    val pairs = Seq("covar_pop", "covar_samp", "corr", "regr_sxy", "regr_sxx", "regr_r2") ++
      Seq("regr_slope", "regr_intercept").filter(_ => Quirks.regressesPairs)
    val picks =
      Seq("max_by(word, i8)", "min_by(list, flag)", "max(pair)", "min(list)", "max(struct(k, id))")
    val calls = pairs.map(_ + "(i32, if(flag, sqrt(id), NULL))") ++ picks
    val window = s"OVER (PARTITION BY k ORDER BY id $frame)"
    val rows = "(SELECT * FROM samples WHERE id < 400)"
    withConf(Ansi -> false) {
      runs(
        Window,
        s"SELECT id, ${calls.map(call => s"$call $window").mkString(", ")} FROM $rows",
        1e-6)
    }
  }
}
