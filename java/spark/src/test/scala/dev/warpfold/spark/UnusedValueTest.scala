package dev.warpfold.spark

import org.junit.jupiter.api.{BeforeAll, DynamicTest, Tag, Test, TestFactory, TestInstance}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** An error is raised where Spark computes the value, and only there. Key 0 divides by zero. */
@Tag("short")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class UnusedValueTest extends SparkSuite {
  private val Skipped = "a value could raise an error in a row for which Spark does not compute it"
  private val Ratios = "(SELECT k, round(a / b, 2) r FROM ratios)"
  private val Others = "(SELECT id k FROM range(1, 9))"

  @BeforeAll
  def makeRatios(): Unit =
    store(
      "ratios",
      "SELECT 3 - id % 4 k, id + 1 a, 3 - id % 4 b, string(id) s FROM range(0, 40, 1, 1)")

  private def finishes(query: String) = withConf(Ansi -> true) {
    val run = compare(query)
    assertTrue(run.outcome.get.nonEmpty)
    run
  }

  @TestFactory
  def aDroppedGroupRaisesNothing(): Array[DynamicTest] = each(
    Seq(
      "round(sum(a) / sum(b), 2)",
      "sum(a) / sum(b), round(avg(a))",
      "sum(a) / sum(b), sum(a) / sum(b) + 1, sum(a) / sum(b)",
      "round(sum(a) / sum(b), 2), round(sum(a) / sum(b), 1)"
    )) { results =>
    val totals = s"SELECT k, $results FROM ratios GROUP BY k"
    withAndWithoutAdaptive {
      for (query <- Seq(
          s"$totals HAVING sum(b) > 0",
          s"SELECT * FROM ($totals) JOIN $Others USING (k)")) {
        assertEquals(2, finishes(query).names.count(_ == Aggregate))
      }
    }
  }

  @TestFactory
  def aDroppedRowRaisesNothing(): Array[DynamicTest] = each(
    Seq(
      s"SELECT * FROM $Ratios JOIN $Others USING (k)",
      s"SELECT k, sum(r) FROM $Ratios JOIN $Others USING (k) GROUP BY k",
      s"SELECT * FROM $Ratios WHERE k + rand(1) * 0.5 > 0.6",
      s"SELECT CASE WHEN o.k > 0 THEN r END FROM $Ratios t LEFT JOIN $Others o ON t.k = o.k",
      s"""SELECT /*+ BROADCAST(o) */ * FROM (
        |  SELECT /*+ BROADCAST(n) */ t.k, q, round(n.id / 7, 1) FROM (SELECT k, a / b q FROM ratios) t
        |  JOIN range(9) n ON t.k = n.id) u JOIN $Others o ON u.k * 2 = o.k""".stripMargin,
      "SELECT k, sum(b) > 0 AND sum(a) / sum(b) > 1, sum(b) > 0 AND sum(a) / sum(b) < 9, round(avg(a)) FROM ratios GROUP BY k",
      s"SELECT count(*), sum(r) FROM (SELECT * FROM $Ratios LIMIT 3)",
      s"SELECT * FROM $Ratios LIMIT 3"
    ))(query => withAndWithoutAdaptive(finishes(query)))

  @TestFactory
  def aGuardHoldsWhereSparkSharesNoSubexpression(): Array[DynamicTest] = each(
    Seq(
      "sum(a) FILTER (WHERE b > 0 AND a / b > 1 AND a / b < 9)",
      "count(*) FILTER (WHERE b > 0 AND a / b > 1 AND a / b < 9), first(b) FILTER (WHERE b > 0 AND a / b > 0 AND a / b < 99)",
      "median(CASE WHEN b <> 0 AND a / b > 1 AND a / b < 9 THEN a END)",
      "sum(nullif(b, 0) * (a / b)), median(nullif(b, 0) + (a / b))"
    ))(calls =>
    assertTrue(finishes(s"SELECT k, $calls FROM ratios GROUP BY k").names.contains(Aggregate)))

  @Test
  def aGuardHoldsWhereTheUserTurnedSharingOff(): Unit =
    withConf("spark.sql.subexpressionElimination.enabled" -> false) {
      finishes("SELECT round(a / 7, 1), b > 0 AND a / b > 1 AND a / b < 9 FROM ratios")
    }

  @Test
  def moreFunctionsThanAGeneratedLoopTakes(): Unit = withConf("spark.sql.codegen.maxFields" -> 4) {
    val total = (0 to 4).map(n => s"sum(a + $n)").mkString(" + ")
    val rows = "(SELECT /*+ REPARTITION(k) */ * FROM ratios)"
    withConf(Ansi -> true)(
      compare(s"SELECT k, ($total) / sum(b) FROM $rows GROUP BY k HAVING sum(b) > 0"))
  }

  @TestFactory
  def sortedGroupsAreComputedOnlyAsFarAsTheLimit(): Array[DynamicTest] = each(
    Seq(
      "max(s), sum(a) / sum(b) FROM ratios GROUP BY b * -1 + 3",
      "max(s) FROM ratios GROUP BY b * -1 + 3 HAVING sum(a) / sum(b) > 0",
      s"max(s), sum(if(b > 0, 1, $Huge)) FROM ratios GROUP BY b * -1 + 3"
    )) { rest =>
    withConf("spark.sql.shuffle.partitions" -> 1) {
      finishes(s"SELECT b * -1 + 3 n, $rest ORDER BY n LIMIT 1")
    }
  }

  @Test
  def thePlanSaysWhy(): Unit = {
    val query = s"SELECT * FROM $Ratios JOIN $Others USING (k)"
    withConf(Ansi -> true) {
      stays(query, Skipped)
      runs(Project, query.replace("a / b", "a / 7"))
    }
    withConf(Ansi -> false)(runs(Project, query))
  }

  /** It is planned as a sort-merge join, whose sort would have computed every value. */
  @Test
  def aJoinThatBecomesABroadcastWhileItRuns(): Unit = withConf(
    "spark.sql.autoBroadcastJoinThreshold" -> -1,
    "spark.sql.adaptive.autoBroadcastJoinThreshold" -> "2k") {
    val wide =
      "(SELECT id % 3000 k, round(sum(id) / min(id), 2) FROM range(0, 6000, 1, 2) GROUP BY 1)"
    val run =
      finishes(s"SELECT * FROM $wide JOIN (SELECT id + 1 k FROM range(9) GROUP BY 1) USING (k)")
    assertTrue(run.names.contains("BroadcastHashJoin"), run.plan.toString)
  }

  @TestFactory
  def whatSparkComputesStillRaises(): Array[DynamicTest] = each(
    Seq(
      "SELECT k, round(sum(a) / sum(b), 2) FROM ratios GROUP BY k",
      "SELECT k, median(a), sum(a) / sum(b) FROM ratios GROUP BY k HAVING sum(b) > 0",
      "SELECT sum(a) / min(b) FROM ratios HAVING min(b) > 0",
      s"SELECT r FROM (SELECT r, explode(slice(array(1), 1, int(k))) FROM $Ratios)",
      s"SELECT /*+ MERGE(t) */ * FROM $Ratios t JOIN $Others USING (k)",
      s"SELECT t.k, sum(if(o.k > 0, r, 0)) FROM $Ratios t LEFT JOIN $Others o ON t.k = o.k GROUP BY 1"
    )) { query =>
    withConf(Ansi -> true)(assertEquals(Some("[DIVIDE_BY_ZERO]"), compare(query).errorClass))
  }

  private val Huge = s"CAST('9${"0" * 37}' AS DECIMAL(38, 0))"

  @Test
  def aLimitNeverReachesATotalThatOverflows(): Unit =
    withConf(Ansi -> true, "spark.sql.shuffle.partitions" -> 1) {
      store("huge", s"SELECT id div 2 k, if(id < 2, 1, $Huge) d FROM range(0, 200, 1, 1)")
      val first = "SELECT k, sum(d) s FROM huge GROUP BY k LIMIT 1"
      Seq(first, s"SELECT count(*), max(s) FROM ($first)").foreach(finishes)
      assertTrue(runs(Aggregate, first.replace("LIMIT 1", "LIMIT 2")).outcome.isFailure)
    }

  @Test
  def aLimitNeverReachesAWindowThatOverflows(): Unit = {
    store(
      "means",
      s"SELECT id k, if(id < 5, 1, CAST('1${"0" * 36}' AS DECIMAL(38, 0))) d FROM range(0, 9, 1, 1)")
    withConf("spark.sql.shuffle.partitions" -> 1) {
      val run = finishes("SELECT k, avg(d) OVER (PARTITION BY k) FROM means LIMIT 3")
      assertTrue(run.names.contains(Window))
    }
  }

  @Test
  def aSortedInputIsReadOnlyAsFarAsTheLimit(): Unit = {
    val late = "(SELECT id, string(1 / (id - 5000)) s FROM range(0, 9000, 1, 1))"
    val few = "(SELECT id FROM range(0, 3, 1, 1))"
    for (query <- Seq(
        s"SELECT id, max(s) FROM $late GROUP BY id",
        s"SELECT id, max(s) OVER (PARTITION BY id) FROM $late")) {
      finishes(s"$query LIMIT 3")
      finishes(s"$query ORDER BY id LIMIT 3")
      finishes(s"SELECT /*+ MERGE(f) */ * FROM $few f JOIN ($query) USING (id)")
    }
  }
}
