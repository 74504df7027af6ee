package dev.warpfold.spark

import org.junit.jupiter.api.{DynamicTest, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** Filters of rows that an aggregate or a window has left in the backend. */
class FilterTest extends SparkSuite {
  private val Totals =
    "SELECT many, count(*) n, max(day) last, min(word) word FROM samples GROUP BY many"

  @TestFactory
  def staysInTheBackend(): Array[DynamicTest] = each(
    Seq(
      s"$Totals HAVING n > 1 AND last > DATE'1970-02-01'",
      s"$Totals HAVING n > 999",
      s"$Totals HAVING sum(d15) > 5 AND sum(d38) > 5",
      s"$Totals HAVING n > (SELECT min(k) + 1 FROM samples)",
      s"SELECT n, count(*) FROM ($Totals HAVING min(word) LIKE 't%') GROUP BY n",
      "SELECT * FROM (SELECT id, at, lag(d25) OVER (PARTITION BY k ORDER BY id) v FROM samples) WHERE v > 0"
    )) { query =>
    withAndWithoutAdaptive(assertEquals(0L, runs(Filter, query).metric(Filter, "sparkRows")))
  }

  @Test
  def anErrorIsSparksOwn(): Unit = inBothModes {
    runs(Filter, s"$Totals HAVING 6 / (n - 2) > 1")
    assertTrue(runs(Filter, s"$Totals HAVING n != 2 AND 6 / (n - 2) > 1").outcome.isSuccess)
  }

  @Test
  def whatStaysWithSpark(): Unit = {
    assertFalse(compare(s"$Totals HAVING upper(min(word)) = 'A'").names.contains(Filter))
    withConf("spark.warpfold.filter.enabled" -> false) {
      assertFalse(compare(s"$Totals HAVING n > 1").names.contains(Filter))
    }
  }
}
