package dev.warpfold.spark

import java.util.concurrent.{CountDownLatch, TimeUnit}
import java.util.concurrent.atomic.LongAdder

import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration._

import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}
import org.apache.spark.sql.warpfold.Internals
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Assumptions.assumeTrue
import org.junit.jupiter.api.Test

import dev.warpfold.{Backend, Warpfold}
import dev.warpfold.spark.SparkSuite._

/** After each of these the suite checks that no native memory is left, as Spark does of its own. */
class ResourcesTest extends SparkSuite {
  private def assumeSparkLimitsTheBackend(): Unit = {
    runs(Aggregate, "SELECT DISTINCT k FROM samples")
    assumeTrue(Warpfold.backend() == Backend.CPU, "Spark does not manage a GPU's memory")
  }

  private def digest(query: String) = s"SELECT count(*), bit_xor(xxhash64(*)) FROM ($query)"

  @Test
  def metricsSayWhatRanWhere(): Unit = {
    val run = runs(Aggregate, "SELECT k, sum(i32) FROM samples GROUP BY k")
    val backends = Seq("gpuTasks", "cpuTasks").map(run.metric(Aggregate, _))
    assertEquals(if (Warpfold.backend() == Backend.GPU) Seq(3L, 0L) else Seq(0L, 3L), backends)
    assertEquals(Samples.Rows + 16L, run.metric(Aggregate, "numInputRows"))
    assertEquals(16L + 8, run.metric(Aggregate, "numOutputRows"))
    Seq("time", "peakMemory").foreach(name => assertTrue(run.metric(Aggregate, name) > 0, name))
  }

  @Test
  def groupsThatOutgrowSparksMemorySpill(): Unit = withConf(BatchRows -> 50000, Force -> true) {
    assumeSparkLimitsTheBackend()
    val groups =
      "SELECT id % 300000, sum(id), max(id), count(*) FROM range(0, 600000, 1, 1) GROUP BY 1"
    withConf("spark.sql.shuffle.partitions" -> 1) {
      val run = runs(Aggregate, digest(groups))
      assertTrue(run.metric(Aggregate, "spillSize") > 0)
    }
  }

  @Test
  def anotherOperatorCanHaveTheMemory(): Unit = withConf(BatchRows -> 50000, Force -> true) {
    assumeSparkLimitsTheBackend()
    // The second sort starts when the aggregate above it has taken all that there is.
    val sorted = "(SELECT id FROM range(0, 200000, 1, 1) SORT BY -id LIMIT 190000)"
    val rows =
      s"(SELECT /*+ COALESCE(1) */ * FROM (SELECT id FROM range(0, 300000, 1, 1) UNION ALL $sorted))"
    withConf("spark.sql.execution.topKSortFallbackThreshold" -> 0) {
      runs(Aggregate, digest(s"SELECT id, sum(id), min(id) FROM $rows GROUP BY id"))
    }
  }

  private def inOneTask(operator: String, query: String) =
    withConf(BatchRows -> 100000, Force -> true, "spark.sql.shuffle.partitions" -> 1) {
      assumeSparkLimitsTheBackend()
      runs(operator, digest(query))
    }

  private val Many =
    "(SELECT id, string(id % 977) s, nullif(id % 9, 4) x FROM range(0, 900000, 1, 1))"

  @Test
  def aWindowThatOutgrowsSparksMemorySpills(): Unit = {
    val first = "lag(s) OVER (PARTITION BY id % 5000 ORDER BY x DESC NULLS FIRST, id)"
    val run =
      inOneTask(Window, s"SELECT id, $first, rank() OVER (PARTITION BY s ORDER BY x) FROM $Many")
    assertEquals(0L, run.metric(Window, "sparkRows"))
    assertTrue(run.metric(Window, "spillSize") > 0)
  }

  @Test
  def aPartitionThatOutgrowsSparksMemoryGoesBackToSpark(): Unit = {
    val window = "lag(s) OVER (PARTITION BY least(id div 1000, 50) ORDER BY -id)"
    val run = inOneTask(Window, s"SELECT id, x, $window FROM $Many")
    assertEquals(850000L, run.metric(Window, "sparkRows"))
  }

  @Test
  def aTotalThatMayOverflowAfterASpillGoesBackToSpark(): Unit = withConf(Ansi -> true) {
    val total = s"sum(if(id = 899990, ${Long.MaxValue}, 0)) OVER (PARTITION BY s ORDER BY id)"
    val run = inOneTask(Window, s"SELECT id, x, $total FROM $Many")
    assertEquals(900000L, run.metric(Window, "sparkRows"))
    assertTrue(run.metric(Window, "spillSize") > 0)
  }

  @Test
  def aGroupLimitThatKeepsMostRowsSpills(): Unit = {
    val ranked = s"SELECT *, row_number() OVER (PARTITION BY id div 3 ORDER BY -id) n FROM $Many"
    val run = inOneTask(GroupLimit, s"SELECT * FROM ($ranked) WHERE n < 3")
    assertEquals(0L, run.metric(GroupLimit, "sparkRows"))
    assertTrue(run.metric(GroupLimit, "spillSize") > 0)
  }

  @Test
  def aJoinThatMakesMillionsOfEachRowIsNotHeldAtOnce(): Unit = {
    val spilled = new LongAdder
    val listener = new SparkListener {
      override def onTaskEnd(end: SparkListenerTaskEnd): Unit =
        if (end.taskMetrics != null) spilled.add(end.taskMetrics.diskBytesSpilled)
    }
    spark.sparkContext.addSparkListener(listener)
    runs(
      Aggregate,
      """SELECT /*+ BROADCAST(b, c) */ (b.id + c.id) % 10, first(b.id), last(c.id), sum(a.id + b.id)
        |FROM range(0, 2, 1, 1) a, range(0, 1500, 1, 1) b, range(0, 3000, 1, 1) c GROUP BY 1""".stripMargin
    )
    val deadline = 1.minute.fromNow
    while (spilled.sum <= 200e6 && deadline.hasTimeLeft()) Thread.sleep(10)
    spark.sparkContext.removeSparkListener(listener)
    assertTrue(spilled.sum > 200e6, spilled.toString)
    val files = Internals.localDirectories.flatMap(_.listFiles).flatMap(_.list)
    assertEquals(Nil, files.filter(_.startsWith("temp_local")).toList)
  }

  @Test
  def aPercentileHoldsEachDistinctValueOnce(): Unit = withConf(BatchRows -> 20000) {
    val values = "SELECT id % 2, median(id div 2 % 10000) FROM range(0, 4000000, 1, 200) GROUP BY 1"
    withConf("spark.sql.shuffle.partitions" -> 1) {
      assertEquals(0L, runs(Aggregate, values).metric(Aggregate, "spillSize"))
    }
  }

  @Test
  def aLimitStopsEarly(): Unit = withConf(BatchRows -> 100) {
    for (query <- Seq(
        "SELECT id, count(*) FROM samples GROUP BY id",
        "SELECT id, rank() OVER (PARTITION BY k ORDER BY id) FROM samples",
        "SELECT round(id / 3, 1) FROM range(0, 1000000000000, 1, 1)"
      )) {
      val frame = spark.sql(query)
      assertTrue(frame.queryExecution.executedPlan.toString.contains("Warpfold"))
      assertEquals(3, frame.rdd.take(3).length)
    }
  }

  @Test
  def aTaskFailsHalfWay(): Unit = withConf(BatchRows -> 100, Ansi -> true) {
    val rows = "range(0, 1000, 1, 1) WHERE 1 / (id - 900) < 9"
    assertTrue(runs(Aggregate, s"SELECT id % 3, count(*) FROM $rows GROUP BY 1").outcome.isFailure)
    assertTrue(runs(Window, s"SELECT sum(id) OVER () FROM $rows").outcome.isFailure)
  }

  @Test
  def aJobIsCancelled(): Unit = withConf(BatchRows -> 100) {
    spark.udf.register(
      "signal",
      (id: Long) => { if (id == 5000) ResourcesTest.running.countDown(); id })
    val endless =
      spark.sql("SELECT signal(id) % 9, count(*) FROM range(0, 1000000000000, 1, 1) GROUP BY 1")
    val run = Future(new Run(endless))
    assertTrue(ResourcesTest.running.await(2, TimeUnit.MINUTES))
    assertTrue(Warpfold.liveBytes() > 0)
    spark.sparkContext.cancelAllJobs()
    assertTrue(Await.result(run, 2.minutes).outcome.isFailure)
  }
}

private object ResourcesTest {
  private val running = new CountDownLatch(1)
}
