package dev.warpfold.spark

import java.time.Duration

import org.junit.jupiter.api._
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** The order in which the tests and values above a scan are computed, some of them by Spark. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SplitFilterTest extends ScanSuite {
  @BeforeAll
  def makeTable(): Unit = store(
    "t",
    """SELECT id, id % 5 z, nullif(id % 3, 0) n, if(id % 3 = 0, 'x', '7') s, timestamp(id * 999) at
      |FROM range(0, 100, 1, 1)""".stripMargin
  )

  private def totals(where: String) = s"SELECT z, sum(id) FROM t WHERE $where GROUP BY z"

  @TestFactory
  def eachTestSeesTheRowsThatSparksWould(): Array[DynamicTest] = each(
    Seq(
      "n IS NOT NULL AND (n > 0 OR z >= 0) AND int(s) > 0" -> true,
      "n + id IS NOT NULL AND coalesce(n, z) >= 0 AND int(s) > 0" -> true,
      "element_at(array(id, NULL), 1 + int(rand(1) * 2)) IS NOT NULL AND id % 7 > 2" -> true,
      "coalesce(10 div z, n) IS NOT NULL AND z > 0" -> false,
      "coalesce(int(s), n) IS NOT NULL AND n > 0 AND id > 0" -> false
    )) { case (where, finishes) =>
    val run = withConf(Ansi -> true)(compare(totals(where)))
    if (finishes) assertTrue(run.outcome.isSuccess, run.plan.toString)
  }

  @Test
  def rowsThatSparksScanSkipsRaiseNothing(): Unit = withConf(Ansi -> true) {
    store(
      "halves",
      """SELECT id % 5 k, double(id) d, if(id = 3, 'x', '7') s, if(id < 100, NULL, id) n,
        |named_struct('n', if(id < 100, NULL, id)) pair FROM range(0, 200, 1, 2)""".stripMargin
    )
    for (skipping <- Seq(
        "pair.n IS NOT NULL",
        "n IS NOT NULL",
        s"d IN (${(150 to 161).mkString(", ")})")) {
      val run = compare(s"SELECT k, count(*) FROM halves WHERE int(s) > 0 AND $skipping GROUP BY k")
      assertTrue(run.outcome.isSuccess, skipping)
    }
  }

  @Test
  def aScanStaysNativeBelowAFilterOfSparks(): Unit =
    for (where <- Seq("upper(s) = 'X'", "ln(id) > 1", "reverse(s) = 'x' OR z > 3")) {
      assertEquals(Nil, compare(totals(where)).leftToSpark)
    }

  @Test
  def theEarlierValuesErrorIsRaised(): Unit = withConf(Ansi -> true) {
    val run = compare("SELECT id % 2, sum(int(s)), sum(10 div z) FROM t GROUP BY 1")
    assertEquals(Some("[CAST_INVALID_INPUT]"), run.errorClass)
  }

  @Test
  def nestedConditionalsArePlannedOnce(): Unit = withConf(Ansi -> true) {
    val nested = (1 to 30).foldLeft("n")((inner, level) => s"coalesce($inner, n + $level)")
    val filter =
      spark.sql(s"SELECT * FROM t WHERE $nested > 1").queryExecution.analyzed.children.head
    val planning: function.Executable =
      () => new steps.Steps(spark.sessionState.conf).filter(filter.expressions.head, filter.output)
    assertTimeoutPreemptively(Duration.ofMinutes(1), planning)
  }

  @Test
  def theTimeZoneChangesAfterPlanning(): Unit = {
    val query = totals("hour(at) > 3")
    val (expected, frame) = (native(query).outcome.get.toSet, spark.sql(query))
    assertTrue(frame.queryExecution.executedPlan.toString.contains(Scan))
    withConf("spark.sql.session.timeZone" -> "Asia/Tokyo") {
      assertEquals(expected, frame.collect().toSet)
    }
  }

  @Test
  def likeDecodesBytesThatAreNotUtf8AsSparkDoes(): Unit = {
    val bytes = "61 20 80 8F 90 A0 BF C0 C3 E0 E9 ED F0 F4 F5".split(' ')
    def byte(place: Int) =
      s"elt(1 + int(pmod(xxhash64(id, $place), ${bytes.length})), '${bytes.mkString("', '")}')"
    store(
      "latin",
      s"SELECT string(unhex(concat(${(1 to 5).map(byte).mkString(", ")}))) s FROM range(4000)")
    val patterns = Seq("_", "__", "___", "____", "_____", "%a_", "_a%", "% _a%", "%_ %a%")
    native(s"SELECT hash(s), ${patterns.map(of => s"s LIKE '$of'").mkString(", ")} FROM latin")
    compare("SELECT length(s), count(*) FROM latin WHERE s LIKE '%a%\\uFFFD_' GROUP BY 1")
  }
}
