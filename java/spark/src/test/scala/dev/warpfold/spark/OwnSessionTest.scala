package dev.warpfold.spark

import java.io.File
import java.nio.file.{Files, Path}
import java.util.concurrent.atomic.AtomicBoolean

import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration._

import org.apache.spark.sql.SparkSession
import org.junit.jupiter.api.{Tag, Test}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.io.TempDir

import dev.warpfold.{ColumnVector, OutOfMemoryException, Scalar, Warpfold}
import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.runtime.Scope

/** What the shared session cannot show, each in a JVM of its own. */
@Tag("long")
class OwnSessionTest {
  @Test
  def tasksShareASmallLimit(@TempDir folder: Path): Unit = run("smallLimit", folder)

  @Test
  def tasksOutlastAThreadThatTakesAllTheMemory(@TempDir folder: Path): Unit = run("crowded", folder)

  @Test
  def anUntestedSparkKeepsItsPlans(@TempDir folder: Path): Unit = {
    Files.writeString(folder.resolve("spark-version-info.properties"), "version=9.1.0\n")
    val log = run("untested", folder)
    assertTrue(log.contains("warpfold is off") && log.contains("this is Spark 9.1.0"), log)
  }

  /** The folder comes first on the class path. Returns what was printed. */
  private def run(job: String, folder: Path): String = {
    val classPath = s"$folder${File.pathSeparator}${sys.props("java.class.path")}"
    val options = Seq("-Xmx2g", "-XX:TieredStopAtLevel=1")
    ChildJvm.runIn(folder, ChildJvm(options, classPath, "dev.warpfold.spark.OwnSession", Seq(job)))
  }
}

object OwnSession {
  def main(args: Array[String]): Unit = {
    val spark = localSession(cores = 4)
      .config("spark.sql.shuffle.partitions", "4")
      .config("spark.warpfold.memoryLimit", "48m")
      .getOrCreate()
    val jobs = Map[String, SparkSession => Unit](
      "untested" -> untested,
      "smallLimit" -> smallLimit,
      "crowded" -> crowded)
    try jobs(args.head)(spark)
    finally spark.stop()
  }

  private def untested(spark: SparkSession): Unit = {
    val run = new Run(spark.sql("SELECT id % 2, round(avg(id), 1) FROM range(9) GROUP BY 1"))
    assertEquals(2, run.outcome.get.size)
    assertFalse(run.plan.toString.matches("(?s).*(Warpfold|KeptInSpark).*"), run.plan.toString)
  }

  private def compare(spark: SparkSession)(query: String): Run = {
    def run(isEnabled: Boolean) = {
      spark.conf.set("spark.warpfold.enabled", isEnabled)
      new Run(spark.sql(s"SELECT count(*), bit_xor(xxhash64(*)) FROM ($query)"))
    }
    val (plain, ours) = (run(false), run(true))
    assertEquals(plain.outcome.get, ours.outcome.get, query)
    ours
  }

  /** Another thread has every free byte for most of the time, as a task's scratch may briefly. */
  private def crowded(spark: SparkSession): Unit = {
    val compared = compare(spark) _
    compared("SELECT DISTINCT id % 2 FROM range(9)")
    spark.conf.set(BatchRows, 2000L)
    val isOver = new AtomicBoolean
    val gaps = Iterator.from(1).map(round => 5L * Integer.lowestOneBit(round))
    val neighbour = Future(while (!isOver.get) {
      Scope { scope =>
        for (_ <- 1 to 10) {
          takeAllMemory(scope)
          Thread.sleep(1)
        }
      }
      // A step must fit in a gap, however slow the machine is.
      Thread.sleep(gaps.next())
    })
    val rows = "(SELECT id, nullif(id % 7, 3) AS x FROM range(0, 80000, 1, 4))"
    try {
      for ((operator, query) <- Seq(
          Aggregate -> s"SELECT id % 999, sum(x), median(x) FROM $rows GROUP BY 1",
          Window -> s"SELECT id, sum(x) OVER (PARTITION BY id % 50 ORDER BY id) FROM $rows",
          Project -> s"SELECT id, round(x / 3, 1) FROM $rows"
        )) assertTrue(compared(query).metric(operator, "numInputRows") >= 80000, query)
    } finally isOver.set(true)
    Await.result(neighbour, 1.minute)
    assertEquals(0L, Warpfold.liveBytes())
  }

  private def takeAllMemory(scope: Scope): Unit = {
    val zero = scope.own(Scalar.fromByte(0: Byte))
    var bytes = (Warpfold.memoryLimit() - Warpfold.liveBytes()).toInt
    while (bytes > 0) {
      try scope.own(ColumnVector.fromScalar(zero, bytes))
      catch { case _: OutOfMemoryException => bytes /= 2 }
    }
  }

  /** The four tasks' first batches take twice the limit. */
  private def smallLimit(spark: SparkSession): Unit = {
    val compared = compare(spark) _
    def range(rows: Int) = s"range(0, $rows, 1, 4)"
    val (rows, fewer, more) = (range(4400000), range(2000000), range(2800000))
    val few = compared(s"SELECT id % 100, sum(id + 1), max(id + 2) FROM $rows GROUP BY 1")
    assertTrue(few.metric(Aggregate, "numInputRows") > 4400000)
    val many = compared(s"SELECT id * 7 % 1999993, sum(id + 1), max(id) FROM $fewer GROUP BY 1")
    assertTrue(many.metric(Aggregate, "spillSize") > 0)
    // Each task's rows would be too many even if it ran alone.
    val window = compared(s"SELECT lag(id) OVER (PARTITION BY id % 5000 ORDER BY -id) FROM $more")
    assertTrue(window.metric(Window, "sparkRows") > 0)
    assertEquals((48L << 20, 0L), (Warpfold.memoryLimit(), Warpfold.liveBytes()))
  }
}
