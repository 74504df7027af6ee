package dev.warpfold.spark

import java.nio.file.{Files, Path, Paths}

import scala.concurrent.Future
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration._

import org.apache.spark.sql.SparkSession
import org.junit.jupiter.api.{Tag, Test}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.condition.{EnabledOnOs, OS}
import org.junit.jupiter.api.io.TempDir

import dev.warpfold.Warpfold
import dev.warpfold.spark.SparkSuite._

/** An executor with 2 GB of heap and default settings may take 2,432 MB. */
@Tag("container")
@EnabledOnOs(Array(OS.LINUX))
class ContainerTest {
  @Test
  def anExecutorStaysWithinItsContainer(@TempDir home: Path): Unit = {
    val settings = Seq("spark.executor.memory=2g", "spark.warpfold.backend=cpu")
    val log = Submit(home, "local-cluster[1,4,2048]", "dev.warpfold.spark.ContainerJob", settings)
    log.split('\n').filter(_.contains(" MB")).foreach(println)
  }
}

object ContainerJob {
  private val ContainerMegabytes = 2048 + 384
  private val Rows = "(SELECT id, id * 7 % 19999999 k, id % 1000 x FROM range(0, 24000000, 1, 8))"

  private val Queries = Seq(
    Aggregate -> s"SELECT k, sum(x), max(id), count(*) FROM $Rows GROUP BY k",
    Aggregate -> s"SELECT id % 3, size(collect_list(x)) FROM $Rows GROUP BY 1",
    Aggregate -> s"SELECT k % 1000000, sort_array(collect_list(x)) FROM $Rows GROUP BY 1",
    Window -> s"SELECT sum(x) OVER (PARTITION BY k % 100000 ORDER BY id) FROM $Rows"
  )

  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    try check(spark)
    finally spark.stop()
  }

  private def check(spark: SparkSession): Unit = {
    def inExecutor(value: () => Long) =
      spark.sparkContext.parallelize(Seq(0), 1).map(_ => value()).first()
    val status = Paths.get(s"/proc/${inExecutor(() => ProcessHandle.current.pid)}/status")
    def resident() =
      "VmRSS:\\s*(\\d+)".r.findFirstMatchIn(Files.readString(status)).get.group(1).toLong >> 10

    /** Plain Spark goes first, so the heap has been touched as far as it ever is. */
    def sampled(isEnabled: Boolean) = Queries.map { case (operator, query) =>
      val (run, start) = (Future(OwnSession.digest(spark, query, isEnabled)), System.nanoTime)
      var peak = resident()
      while (!run.isCompleted) {
        peak = Math.max(peak, resident())
        Thread.sleep(5)
      }
      val seconds = (System.nanoTime - start).nanos.toSeconds
      println(s"${if (isEnabled) "warpfold" else "Spark"}: $peak MB, $seconds s, for $query")
      val done = run.value.get.get
      if (isEnabled) assertTrue(done.metric(operator, "cpuTasks") > 0, query)
      (done.outcome.get, peak)
    }
    val plain = sampled(isEnabled = false)
    val ours = sampled(isEnabled = true)
    assertEquals(plain.map(_._1), ours.map(_._1))
    assertTrue(ours.map(_._2).max <= ContainerMegabytes, ours.toString)
    assertEquals(48L << 20, inExecutor(() => Warpfold.memoryLimit()))
  }
}
