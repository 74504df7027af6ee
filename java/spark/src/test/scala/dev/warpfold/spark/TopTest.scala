package dev.warpfold.spark

import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** The first rows of a table, and of each of its groups. */
class TopTest extends SparkSuite {
  private def ids(run: Run) = run.outcome.get.map(_.get(0).toString.toInt).toList

  @TestFactory
  @Tag("long")
  def eachOrder(): Array[DynamicTest] = each(
    Seq(
      "odd, id",
      "odd DESC NULLS FIRST, id DESC",
      "word NULLS LAST, d25, id",
      "flag DESC, day DESC, bytes, id",
      "i8 % 5, at, id")) { order =>
    val run =
      runs(Top, s"SELECT id, list, d7 * 2 FROM samples WHERE k > 0 ORDER BY $order LIMIT 300")
    assertEquals((600L, 0L), (run.metric(Top, "numOutputRows"), run.metric(Scan, "sparkSplits")))
    assertTrue(run.metric(Filter, "numOutputRows") > 900)
  }

  @Test
  @Tag("short")
  def offsetsCountAcrossBatches(): Unit = withConf(BatchRows -> 64) {
    store("ids", "SELECT id FROM range(0, 20000, 1, 2)")
    val ordered = "SELECT id FROM ids ORDER BY id % 100 DESC, id"
    assertEquals(List(19999, 98, 198), ids(runs(Top, s"$ordered LIMIT 3 OFFSET 199")))
    assertEquals(List(19900), ids(runs(Top, s"$ordered LIMIT 5 OFFSET 19999")))
  }

  @Test
  @Tag("long")
  def aRowThatIsNotAmongTheFirstRaisesWhatItDoesInSpark(): Unit = {
    store("signs", s"SELECT id, if(id = 900, ${Int.MinValue}, int(id)) n FROM range(0, 1000, 1, 1)")
    inBothModes {
      val run = runs(Top, "SELECT id, abs(n) a FROM signs ORDER BY a DESC LIMIT 2")
      assertEquals(spark.conf.get(Ansi).toBoolean, run.outcome.isFailure)
      compare("SELECT id, abs(n) FROM signs ORDER BY id LIMIT 2")
    }
    stays("SELECT id FROM samples ORDER BY list, id LIMIT 2", "the order is by a nested value")
  }

  @Test
  @Tag("short")
  def theFirstGroupsAndWindows(): Unit = withAndWithoutAdaptive {
    for (query <- Seq(
        "SELECT many, max(day) d, sum(i32) s FROM samples GROUP BY many ORDER BY d DESC, many",
        "SELECT word, at, avg(i8) * 2 m FROM samples GROUP BY word, at ORDER BY m, word, at",
        "SELECT id, rank() OVER (PARTITION BY many ORDER BY at) r FROM samples ORDER BY r DESC, id"
      )) {
      val run = runs(Top, s"$query LIMIT 7")
      assertTrue(run.metric(Top, "numInputRows") > 600, query)
      assertTrue(run.metric(Top, "numOutputRows") <= 3 * 7, query)
    }
  }

  private def firstOfEach(rank: String, over: String, most: Int, table: String) =
    s"SELECT * FROM (SELECT id, word, $rank() OVER ($over) n FROM $table) WHERE n <= $most"

  @TestFactory
  @Tag("long")
  def theFirstOfEachGroup(): Array[DynamicTest] = each(
    Seq(
      "row_number" -> "PARTITION BY k ORDER BY odd DESC, id",
      "rank" -> "PARTITION BY word, flag ORDER BY odd",
      "dense_rank" -> "PARTITION BY odd ORDER BY k DESC NULLS FIRST",
      "rank" -> "ORDER BY i8",
      "row_number" -> "PARTITION BY many ORDER BY pair, id"
    )) { case (rank, over) =>
    for ((table, isAdaptive) <- Seq("samples" -> true, "sample_rows" -> false)) {
      withConf(BatchRows -> 100, Adaptive -> isAdaptive) {
        val run = runs(GroupLimit, firstOfEach(rank, over, 2, table))
        assertEquals(Nil, run.names.filter(Set("Sort", "WindowGroupLimit", "Window")).toList)
        assertEquals(0L, run.metric(GroupLimit, "sparkRows"))
      }
    }
  }

  @Test
  @Tag("short")
  def onlyTheFirstOfEachGroupAreShuffled(): Unit = {
    val run =
      runs(GroupLimit, firstOfEach("row_number", "PARTITION BY k ORDER BY id", 3, "samples"))
    assertEquals(2 * 8 * 3L, run.metric("WarpfoldExchange", "numOutputRows"))
  }

  @Test
  @Tag("long")
  def eachHasASwitch(): Unit = for ((operator, query) <- Seq(
      "top" -> "SELECT id FROM samples ORDER BY id LIMIT 2",
      "groupLimit" -> firstOfEach("rank", "PARTITION BY k ORDER BY id", 1, "samples"))) {
    val setting = s"spark.warpfold.$operator.enabled"
    withConf(setting -> false)(
      assertFalse(stays(query, s"$setting is false").names.exists(Set(Top, GroupLimit))))
  }
}
