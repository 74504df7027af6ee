package dev.warpfold.spark

import org.junit.jupiter.api.{DynamicTest, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** A `LIMIT` below one of warpfold's operators. With one task, its rows are known. */
class LimitTest extends SparkSuite {
  private val Limit = "WarpfoldLimit"

  private def totals(rows: Int, where: String = "true", offset: Int = 0) = {
    store("counted", "SELECT id, id % 7 k, string(id % 11) s FROM range(0, 70000, 1, 1)")
    val first = s"SELECT * FROM counted WHERE $where LIMIT $rows OFFSET $offset"
    s"SELECT k, sum(id), max(s) FROM ($first) GROUP BY k"
  }

  @TestFactory
  def theRowsStayInColumns(): Array[DynamicTest] = each(Seq(1, 999, 69999, 80000)) { rows =>
    val query = totals(rows, "k != 3")
    for ((isAdaptive, batchRows) <- Seq((true, 1 << 20), (false, 500))) {
      withConf(Force -> (rows < 1000), Adaptive -> isAdaptive, BatchRows -> batchRows) {
        val run = runs(Limit, query)
        assertEquals(Nil, run.leftToSpark)
        assertFalse(run.names.contains("WarpfoldRowsToColumns"), run.plan.toString)
      }
    }
  }

  @Test
  def severalTasksGiveNoMoreThanTheLimit(): Unit = withAndWithoutAdaptive {
    store("split", "SELECT id FROM range(0, 200000, 1, 2)")
    runs(
      Limit,
      "SELECT id >= 0, count(DISTINCT id) FROM (SELECT * FROM split LIMIT 70000) GROUP BY 1")
  }

  @Test
  def whatStaysWithSpark(): Unit = withConf(Ansi -> true, Adaptive -> false) {
    stays(totals(50), "Spark reads a few rows sooner")
    withConf("spark.warpfold.limit.enabled" -> false) {
      stays(totals(66000), "spark.warpfold.limit.enabled is false")
    }
    assertFalse(compare(totals(66000, offset = 5)).names.contains(Limit))
    assertTrue(compare(totals(66000, "7 div (69000 - id) >= 0")).outcome.isSuccess)
  }
}
