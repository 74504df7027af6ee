package dev.warpfold.spark

import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** The shuffle sends each row where Spark's does, and batches cross it without the heap. */
class ExchangeTest extends SparkSuite {
  private val Exchange = "WarpfoldExchange"
  private val Partitions = "spark.sql.shuffle.partitions"

  private def placed(keys: String, table: String) =
    s"SELECT spark_partition_id(), * FROM (SELECT *, count(*) OVER (PARTITION BY $keys) FROM $table)"

  @TestFactory
  @Tag("long")
  def eachKeyGoesToItsPartitionInSpark(): Array[DynamicTest] = each(
    Samples.Ordered ++ Seq("list", "pair", "k, word, d25", "i32 % 7, upper(word)") ++
      Seq("at - timestamp'2000-01-01'", "make_ym_interval(k)", "CAST(at AS TIMESTAMP_NTZ)")) {
    keys =>
      withConf(Adaptive -> false, Partitions -> 5) {
        assertEquals(0L, runs(Exchange, placed(keys, "samples")).metric(Exchange, "sparkRows"))
      }
  }

  @Test
  @Tag("short")
  def flatRowsFromAScanAndFromSpark(): Unit = withConf(Adaptive -> false, BatchRows -> 100) {
    for (table <- Seq("samples", "sample_rows"); partitions <- Seq(1, 4)) {
      val flat = s"(SELECT ${Samples.Ordered.mkString(", ")} FROM $table)"
      val run = withConf(Partitions -> partitions)(runs(Exchange, placed("text, day", flat)))
      assertEquals(Samples.Rows.toLong, run.metric(Exchange, "numOutputRows"))
    }
  }

  @Test
  @Tag("long")
  def manyPartitionsGoThroughSparksSortingWriter(): Unit = withConf(Partitions -> 300) {
    runs(Exchange, "SELECT text, many, sum(d15), max(day) FROM samples GROUP BY text, many")
  }

  @Test
  @Tag("short")
  def recordsAreSmallerThanTheSizeThatAdaptiveExecutionSees(): Unit = {
    store("narrow", "SELECT id, id * 7 % 13 n FROM range(0, 100000, 1, 2)")
    val run = runs(Exchange, "SELECT id, sum(n) FROM narrow GROUP BY id")
    assertTrue(run.metric(Exchange, "dataSize") >= 100000 * 16)
    assertTrue(run.metric(Exchange, "shuffleBytesWritten") < 100000 * 3)
  }

  @Test
  @Tag("long")
  def rowsArePassedOnOnlyIfAFullBatchWouldNotShrink(): Unit = {
    def passed(keys: Int) = {
      // A GPU reads a small file as one batch, which would leave no rows to pass on.
      store("drawn", s"SELECT pmod(hash(id), $keys) k, 1 n FROM range(0, 1500000, 1, 6)")
      val totals = "SELECT count(*), sum(s) FROM (SELECT sum(n) s FROM drawn GROUP BY k)"
      withConf(Force -> true, "spark.sql.files.minPartitionNum" -> 1) {
        runs(Aggregate, totals).metric(Aggregate, "passedRows")
      }
    }
    assertEquals(0L, passed(400000))
    assertTrue(passed(Int.MaxValue) > 1000000)
  }
}
