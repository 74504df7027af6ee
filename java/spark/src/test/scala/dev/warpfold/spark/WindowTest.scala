package dev.warpfold.spark

import scala.util.Try

import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Assumptions.assumeTrue

import dev.warpfold.spark.Samples._
import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.shim.Shim

class WindowTest extends SparkSuite {
  private def query(calls: Seq[String], window: String, table: String = "samples") =
    s"SELECT id, ${calls.map(_ + " OVER w").mkString(", ")} FROM $table WINDOW w AS ($window)"

  private def native(query: String) = {
    val run = runs(Window, query)
    assertEquals(Rows, run.outcome.get.size)
    assertEquals(0L, run.metric(Window, "sparkRows"), query)
    assertFalse(run.names.contains("Sort"), run.plan.toString)
  }

  private val Totals =
    Seq("count(*)", "count(word)", "sum(i32)", "avg(f64)", "min(d15)", "max(word)")

  @TestFactory
  @Tag("long")
  def eachFunctionOnEachType(): Array[DynamicTest] = each(
    Seq(
      Numbers.map(column => s"sum($column)") :+ "try_sum(i64)",
      Numbers.map(column => s"avg($column)"),
      Ordered.flatMap(column => Seq(s"min($column)", s"max($column)")),
      Seq(
        "var_pop(f64)",
        "var_samp(i16)",
        "stddev_pop(odd)",
        "stddev(d7)",
        "count(i8, list)",
        "bool_or(flag)"),
      Seq("i32", "d25", "word", "pair").flatMap { column =>
        Seq("first", "last").flatMap(end => Seq(s"$end($column)", s"$end($column, true)")) ++
          Seq(s"nth_value($column, 2)", s"nth_value($column, 2) IGNORE NULLS")
      }
    )) { calls =>
    inBothModes(
      native(query(calls, "PARTITION BY k ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING")))
  }

  @TestFactory
  @Tag("long")
  def rowFrames(): Array[DynamicTest] = each(
    Seq(
      "UNBOUNDED PRECEDING AND CURRENT ROW",
      "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
      "CURRENT ROW AND UNBOUNDED FOLLOWING",
      "2 PRECEDING AND 3 FOLLOWING",
      "2 FOLLOWING AND 1000000 FOLLOWING"
    )) { frame =>
    withConf(BatchRows -> 100) {
      native(
        query(
          Totals,
          s"PARTITION BY word, flag ORDER BY i8 DESC, id ROWS BETWEEN $frame",
          "sample_rows"))
    }
  }

  @TestFactory
  @Tag("long")
  def rangeFrames(): Array[DynamicTest] = each(
    Seq(
      "many" -> "5",
      "i32 / 4" -> "10000000",
      "odd" -> "2.5",
      "f64" -> "20.125",
      "d15" -> "100.25",
      "d25" -> "1000",
      "day" -> "7",
      "at" -> "INTERVAL '1' DAY")) { case (order, distance) =>
    val frames = Seq(
      s"$distance PRECEDING AND CURRENT ROW",
      s"$distance FOLLOWING AND UNBOUNDED FOLLOWING",
      s"UNBOUNDED PRECEDING AND $distance PRECEDING",
      s"$distance PRECEDING AND $distance FOLLOWING"
    )
    for (direction <- Seq("ASC", "ASC NULLS LAST", "DESC", "DESC NULLS FIRST")) {
      val calls =
        for (frame <- frames; total <- Seq("count(*)", "sum(id)"))
          yield s"$total OVER (PARTITION BY k ORDER BY $order $direction RANGE BETWEEN $frame)"
      native(s"SELECT id, ${calls.mkString(", ")} FROM samples")
    }
  }

  @TestFactory
  def ranksAndPeers(): Array[DynamicTest] = each(
    Seq(
      "PARTITION BY k ORDER BY word DESC, flag NULLS LAST",
      "PARTITION BY odd, pair ORDER BY i8",
      "PARTITION BY many ORDER BY list",
      "ORDER BY odd")) { window =>
    native(query(Seq("rank()", "dense_rank()", "percent_rank()", "cume_dist()") ++ Totals, window))
  }

  @Test
  @Tag("short")
  def rowNumbersTilesAndNeighbours(): Unit = {
    val shifts = Seq(
      "lead(i32)",
      "lag(word, 2, 'none')",
      "lead(d25, 3, d25)",
      "lag(list, -1)",
      "lag(f64, 0)",
      "lead(i64, 9999, 7)")
    val calls = Seq("row_number()", "ntile(1)", "ntile(7)", "ntile(5000)") ++ shifts
    Seq("PARTITION BY k ORDER BY id", "ORDER BY id DESC").foreach(window =>
      native(query(calls, window)))
  }

  @Test
  def severalWindowsAndTheirNeighbours(): Unit = {
    native(query(Totals, ""))
    native(
      """SELECT id, round(avg(f64) OVER (PARTITION BY k), 2), rank() OVER (PARTITION BY k ORDER BY i8),
        |  sum(d7) OVER (PARTITION BY flag ORDER BY day) FROM samples""".stripMargin)
    runs(
      Window,
      "SELECT * FROM (SELECT id, rank() OVER (PARTITION BY k ORDER BY i8) r FROM samples) WHERE r < 4")
    runs(Window, "SELECT k, sum(sum(d15)) OVER (ORDER BY k) FROM samples GROUP BY k")
    runs(Window, "SELECT count(*) OVER () FROM samples")
    withConf(Adaptive -> false)(
      runs(Window, query(Totals, "PARTITION BY k", "(FROM samples SELECT * WHERE id < 0)")))
  }

  @Test
  @Tag("short")
  def whatMayOverflowGoesBackToSpark(): Unit = inBothModes {
    val table = "(SELECT *, 9223372036854775807L - id big FROM samples)"
    val range = runs(
      Window,
      query(Seq("count(*)"), "ORDER BY big RANGE BETWEEN CURRENT ROW AND 9 FOLLOWING", table))
    val sum = runs(Window, query(Seq("try_sum(big)"), "PARTITION BY k ORDER BY id", table))
    assertTrue(range.outcome.isFailure || range.metric(Window, "sparkRows") == Rows)
    assertEquals(Rows.toLong, sum.metric(Window, "sparkRows"))
    runs(Window, query(Seq("sum(big)"), "PARTITION BY k ORDER BY id", table))
    runs(
      Window,
      query(Seq(s"sum(CAST('9${"0" * 37}' AS DECIMAL(38, 0)))"), "PARTITION BY k ORDER BY id"))
  }

  @Test
  def whatStaysWithSpark(): Unit = {
    def range(order: String, distance: String) =
      query(Seq("count(*)"), s"ORDER BY $order RANGE BETWEEN $distance PRECEDING AND CURRENT ROW")
    stays(
      query(Seq("bit_or(i32)"), "ORDER BY id"),
      "the function bit_or is not supported in a window")
    stays(range("f32", "1"), "a range of FLOAT over FLOAT is not supported")
  }

  @Test
  @Tag("short")
  def neighboursThatAreNotNull(): Unit = {
    val shifts =
      Seq("lead(i32)", "lag(word, 2, 'none')", "lead(d25, 3)", "lag(list, -2)", "lag(f64, 999, 7)")
    for (window <- Seq("PARTITION BY k ORDER BY id", "PARTITION BY many ORDER BY id DESC")) {
      native(query(shifts.map(_ + " IGNORE NULLS"), window))
    }
  }

  @Test
  @Tag("short")
  def filters(): Unit = {
    val others = Seq("stddev(i8)", "first(i32, true)", "last(word, true)")
    val calls = (Totals ++ others).map(_ + " FILTER (WHERE flag AND k > 0)")
    val filtered = query(calls, "PARTITION BY word ORDER BY id ROWS 9 PRECEDING")
    assumeTrue(Try(spark.sql(filtered)).isSuccess, "this Spark has no FILTER in a window")
    native(filtered)
  }

  @Test
  def shapesAndIntervals(): Unit = {
    val calls = Seq("skewness(i16)", "skewness(k)", "kurtosis(f64)", "kurtosis(k)") ++
      Seq("sum", "avg").map(_ + "(INTERVAL '1.5' SECOND * i32)")
    val run = runs(
      Window,
      query(calls, "PARTITION BY k ORDER BY id ROWS BETWEEN 30 PRECEDING AND 30 FOLLOWING"),
      1e-6)
    assertEquals(0L, run.metric(Window, "sparkRows"))
  }

  /** The times are around the two days of 2021 on which the clocks changed, and months' ends. */
  @TestFactory
  @Tag("short")
  def rangesOfIntervals(): Array[DynamicTest] = each(
    Seq(
      "day" -> "INTERVAL 6 DAYS",
      "day" -> "INTERVAL 1 MONTH",
      "near" -> "INTERVAL 1 DAY",
      "near" -> "INTERVAL '1 01:30' DAY TO MINUTE",
      "near" -> "INTERVAL 7 MONTHS",
      "CAST(near AS TIMESTAMP_NTZ)" -> "INTERVAL 7 MONTHS"
    )) { case (order, distance) =>
    val isDaysOverDates = order == "day" && distance.endsWith("DAYS")
    assumeTrue(!isDaysOverDates || Shim.sparkRelease != "3.5", "this Spark rejects the frame")
    val times =
      "(SELECT *, timestamp_seconds(if(flag, 1616716800, 1635465600) + many * 400) near FROM samples)"
    val frames = Seq(
      s"$distance PRECEDING AND CURRENT ROW",
      s"$distance FOLLOWING AND UNBOUNDED FOLLOWING",
      s"UNBOUNDED PRECEDING AND $distance PRECEDING",
      s"$distance PRECEDING AND $distance FOLLOWING"
    )
    val calls =
      for (direction <- Seq("ASC", "DESC NULLS FIRST"); frame <- frames;
        total <- Seq("count(*)", "sum(id)"))
        yield s"$total OVER (PARTITION BY k % 2 ORDER BY $order $direction RANGE BETWEEN $frame)"
    withConf("spark.sql.session.timeZone" -> "Europe/Paris") {
      native(s"SELECT id, ${calls.mkString(", ")} FROM $times")
    }
  }
}
