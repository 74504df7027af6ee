package dev.warpfold.spark

import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** Grouping sets and unions, whose rows stay in columns. */
@Tag("long")
class ExpandTest extends ScanSuite {
  private def inColumns(operator: String, query: String) = {
    val run = runs(operator, query)
    assertTrue(run.names.contains(Scan), run.plan.toString)
    val firstStage = run.names.reverse.takeWhile(_ != Aggregate)
    assertFalse(firstStage.contains("WarpfoldRowsToColumns"), run.plan.toString)
    run
  }

  @TestFactory
  def eachUse(): Array[DynamicTest] = each(
    Seq(
      "k, word, grouping_id(), sum(d7), max(day) FROM samples GROUP BY CUBE (k, word)",
      "pair, odd, grouping(odd), avg(i8) FROM samples WHERE flag GROUP BY ROLLUP (pair, odd)",
      "k, count(*), first(id), last(id) FROM samples WHERE id < 700 GROUP BY GROUPING SETS ((k), (k), ())",
      "k, count(DISTINCT word), sum(DISTINCT d15), avg(i16), max(text) FROM samples GROUP BY k",
      "count(DISTINCT at) FILTER (WHERE flag), count(DISTINCT i8, day) FROM samples GROUP BY k"
    )) { rest =>
    inColumns(Expand, s"SELECT $rest")
    withConf(BatchRows -> 100, Adaptive -> false, Ansi -> false)(inColumns(Expand, s"SELECT $rest"))
  }

  @Test
  def aNullKeyIsNotTheTotal(): Unit = {
    store("sets", "SELECT * FROM VALUES (1, 'p'), (1, 'q'), (NULL, 'p') t(a, s)")
    val sets = "SELECT a, s FROM sets GROUP BY GROUPING SETS ((a), (a, s))"
    assertEquals(List("1 p", "null p"), rowsOf(compare(s"SELECT * FROM ($sets) WHERE s = 'p'")))
    def rollup(where: String) =
      rowsOf(inColumns(Expand, s"SELECT a, count(*) FROM sets WHERE $where GROUP BY ROLLUP (a)"))
    assertEquals(List("1 2", "null 1", "null 3"), rollup("s > 'a'"))
    withConf(Adaptive -> false)(assertEquals(Nil, rollup("s > 'z'")))
  }

  @Test
  def whatStaysWithSpark(): Unit = {
    val unpivoted =
      "(SELECT k gid, i32, int(i16) n FROM samples WHERE id < 99) UNPIVOT (v FOR c IN (i32, n))"
    assertFalse(
      compare(s"SELECT gid, collect_list(v) FROM $unpivoted GROUP BY gid").names.contains(Expand))
    withConf("spark.warpfold.expand.enabled" -> false) {
      assertFalse(compare("SELECT count(*) FROM samples GROUP BY CUBE (k)").names.contains(Expand))
    }
  }

  @Test
  def aUnionOfScans(): Unit = withAndWithoutAdaptive {
    val both =
      "SELECT k, word, d7 x FROM samples WHERE flag UNION ALL SELECT 9, text, i8 FROM samples"
    val run = inColumns("Union", s"SELECT k, sum(x), max(word) FROM ($both) GROUP BY k")
    assertEquals(2, run.names.count(_ == Scan))
    withConf("spark.warpfold.union.enabled" -> false) {
      assertFalse(compare(s"SELECT k, sum(x) FROM ($both) GROUP BY k").names.contains(Scan))
    }
  }
}
