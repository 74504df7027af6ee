package dev.warpfold.spark

import java.nio.file.{Files, Paths}

import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.Samples._
import dev.warpfold.spark.SparkSuite._

class RoundingTest extends SparkSuite {
  private def exact(query: String) = runs(Project, query, tolerance = 0)

  @TestFactory
  @Tag("long")
  def eachTypeAtManyPlaces(): Array[DynamicTest] = each(Numbers) { column =>
    val places = Seq(-40, -19, -9, -4, -2, -1, 0, 1, 2, 3, 5, 40)
    val calls = places.flatMap(n => Seq(s"round($column, $n)", s"bround($column, $n)"))
    withConf(Ansi -> false) {
      val run = exact(s"SELECT id, ${calls.mkString(", ")} FROM samples")
      assertEquals(
        (Rows.toLong, 0L),
        (run.metric(Project, "numOutputRows"), run.metric(Project, "sparkRows")))
    }
    withConf(Ansi -> true)(
      exact(s"SELECT id, round($column), bround($column, -1) FROM sample_rows"))
  }

  /** Ties, their neighbours and the extremes, as inputs. The Spark at hand gives the answers. */
  @Test
  @Tag("long")
  def theRecordedDoubles(): Unit = {
    val file = Paths.get(sys.props("warpfold.test.data"), "vectors", "spark-round.tsv")
    val lines = Files.readString(file).split('\n').toList.map(_.split("\t", -1))
    val doubles = lines.filter(_.head == "float64")
    val printedAtLength = doubles.filter(_(7) == "1").map(_(1)).toSet
    val cases = doubles.filterNot(fields => printedAtLength(fields(1))).map { fields =>
      val bits = java.lang.Long.parseUnsignedLong(fields(1).stripPrefix("0x"), 16)
      (java.lang.Double.longBitsToDouble(bits), fields(2).toInt)
    }
    spark.createDataFrame(spark.sparkContext.parallelize(cases, 1)).createOrReplaceTempView("ties")
    for (places <- cases.map(_._2).distinct.grouped(25)) {
      def by(function: String) =
        places.map(n => s"WHEN $n THEN $function(_1, $n)").mkString("CASE _2 ", " ", " END")
      val run = exact(s"SELECT _1, _2, ${by("round")}, ${by("bround")} FROM ties")
      assertEquals(0L, run.metric(Project, "sparkRows"))
    }
  }

  @TestFactory
  @Tag("short")
  def overflows(): Array[DynamicTest] = {
    val greatest = Seq("127Y", "32767S", "2147483647", "9223372036854775807L", s"${"9" * 38}BD")
    each(greatest) { value =>
      inBothModes {
        val run = exact(s"SELECT round(get(array(NULL, $value), int(id)), -1) FROM range(9)")
        assertEquals(spark.conf.get(Ansi).toBoolean || value.endsWith("BD"), run.outcome.isFailure)
      }
    }
  }

  @Test
  def aCarryWidensADecimal(): Unit =
    exact(
      s"SELECT round(x, -1), round(x / 10), round(x, -18) FROM (SELECT get(array(${"9" * 18}BD), int(id)) x FROM range(2))")

  @Test
  @Tag("short")
  def bitCounts(): Unit = {
    val calls = (Integers :+ "flag").map(column => s"bit_count($column)").mkString(", ")
    exact(s"SELECT id, $calls FROM samples")
    stays(
      s"SELECT id, $calls FROM sample_rows",
      "making columns of the rows would cost more than counting their bits")
    withConf(Force -> true)(exact(s"SELECT id, $calls FROM sample_rows"))
  }

  @Test
  def amongOtherExpressions(): Unit = exact(
    """SELECT *, upper(word), round(round(f64 * 1.5, 2) + 0.25, 1), bit_count(round(i64, -3)),
      |  concat(round(d15, 1), text), array(round(f32)), round(f64, NULL),
      |  round(f64 - (SELECT median(f64) FROM samples), 1)
      |FROM samples""".stripMargin)

  @Test
  def rowsThatSparkSkipsRaiseNothing(): Unit = withConf(Ansi -> true) {
    val guarded = "SELECT id, CASE WHEN k > 0 THEN round(f64 / k, 1) END FROM"
    assertEquals(Rows.toLong, exact(s"$guarded sample_rows").metric(Project, "sparkRows"))
    assertEquals(0L, exact(s"$guarded samples").metric(Project, "sparkRows"))
    val hundred = "range(0, 100, 1, 1)"
    assertTrue(exact(s"SELECT round(1 / (id - 50), 3) FROM $hundred").outcome.isFailure)
    for (query <- Seq(
        s"SELECT round(1 / (id - 50), 3) FROM $hundred",
        s"SELECT round(id / 7, 3) FROM $hundred WHERE 1 / (id - 50) < 9")) {
      assertEquals(5, spark.sql(query).rdd.take(5).length)
    }
  }

  @Test
  def whatStaysWithSpark(): Unit = {
    spark.udf.register("twice", (n: Int) => 2 * n)
    stays(
      "SELECT round(f64), twice(id) FROM samples",
      "the projection has a user-defined or nondeterministic function")
    stays("SELECT round(f64), map(id, k) FROM samples", "the type MAP<INT, INT> is not supported")
    stays("SELECT round(f64, 500) FROM samples", "round takes from -400 to 400 places")
    stays(
      "SELECT transform(list, n -> round(n, -1)) FROM samples",
      "round is inside a lambda function")
    stays(
      "SELECT r, r + 1, input_file_name() FROM (SELECT round(f64) r FROM samples)",
      "the query asks which file each row is from")
  }
}
