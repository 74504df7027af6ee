package dev.warpfold.spark

import org.apache.spark.sql.Row
import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** Operators above an aggregate that Spark would have sorted for. */
@Tag("short")
class StackedTest extends SparkSuite {
  private val Pairs = "VALUES (1, 'a'), (1, 'b') t(k, s)"
  private val Words = "SELECT many, max(word) word FROM samples GROUP BY many"

  @TestFactory
  def theFinalAggregateIsNotLost(): Array[DynamicTest] = each(
    Seq(
      s"SELECT k, max(s), count(*) OVER (PARTITION BY k) FROM $Pairs GROUP BY k" -> Row(1, "b", 1L),
      s"SELECT max(s), avg(k), count(*) OVER (PARTITION BY k) FROM $Pairs GROUP BY k" -> Row(
        "b",
        1d,
        1L),
      s"SELECT max(m) FROM (SELECT k, min(s) m FROM $Pairs GROUP BY k) GROUP BY k" -> Row("a"),
      s"SELECT max(s), round(avg(k), 500) FROM $Pairs GROUP BY k" -> Row("b", 1d),
      s"SELECT DISTINCT upper(max(s)), rank() OVER (PARTITION BY k ORDER BY k) FROM $Pairs GROUP BY k" -> Row(
        "B",
        1)
    )) { case (query, row) =>
    withAndWithoutAdaptive(assertEquals(Seq(row), compare(query).outcome.get))
  }

  /** The second exchange makes adaptive execution plan around the whole aggregate twice. */
  @TestFactory
  def whateverStaysWithSpark(): Array[DynamicTest] =
    each(Seq("aggregate", "window", "project", "exchange")) { operator =>
      withConf(s"spark.warpfold.$operator.enabled" -> false) {
        val totals = "SELECT k, max(word) w, round(avg(d7), 1) a FROM samples GROUP BY k"
        val counted = s"SELECT *, count(*) OVER (PARTITION BY k) n FROM ($totals)"
        compare(s"SELECT w, sum(a), sum(n) FROM ($counted) GROUP BY w")
      }
    }

  @TestFactory
  def noSortIsLeftWhereNothingCountsOnIt(): Array[DynamicTest] = each(
    Seq(
      Words,
      s"$Words HAVING word > 'a'",
      s"$Words ORDER BY word, many LIMIT 5",
      s"$Words UNION ALL $Words",
      s"SELECT word, count(*) FROM ($Words) GROUP BY word"
    )) { query =>
    withAndWithoutAdaptive {
      val run = runs(Aggregate, query)
      assertFalse(run.names.contains("Sort"), run.plan.toString)
    }
  }

  @TestFactory
  def aSortThatTheQueryAsksForIsKept(): Array[DynamicTest] = each(
    Seq(s"$Words SORT BY many", s"SELECT many m, upper(word) FROM ($Words) SORT BY m")) { query =>
    withAndWithoutAdaptive(withConf("spark.sql.shuffle.partitions" -> 1) {
      val keys = runs(Aggregate, query).outcome.get.filterNot(_.isNullAt(0)).map(_.getLong(0))
      assertEquals(keys.sorted, keys)
    })
  }

  @Test
  def sessionsStayWithSpark(): Unit = {
    val query = "SELECT k, count(*) FROM sample_rows GROUP BY k, session_window(at, '1 hour')"
    stays(query, "nearly each row is a session of its own until Spark has merged them")
    withConf(Force -> true)(runs(Aggregate, query))
  }
}
