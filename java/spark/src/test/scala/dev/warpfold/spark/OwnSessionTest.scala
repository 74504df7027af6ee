package dev.warpfold.spark

import java.io.File
import java.nio.file.{Files, Path}

import org.apache.spark.sql.SparkSession
import org.junit.jupiter.api.{Tag, Test}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.io.TempDir

import dev.warpfold.Warpfold
import dev.warpfold.spark.SparkSuite._

/** What the shared session cannot show, each in a JVM of its own. */
@Tag("long")
class OwnSessionTest {
  @Test
  def tasksShareASmallLimit(@TempDir folder: Path): Unit = run("smallLimit", folder)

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
    try if (args.head == "untested") untested(spark) else smallLimit(spark)
    finally spark.stop()
  }

  private def untested(spark: SparkSession): Unit = {
    val run = new Run(spark.sql("SELECT id % 2, round(avg(id), 1) FROM range(9) GROUP BY 1"))
    assertEquals(2, run.outcome.get.size)
    assertFalse(run.plan.toString.matches("(?s).*(Warpfold|KeptInSpark).*"), run.plan.toString)
  }

  /** The four tasks' first batches take twice the limit. */
  private def smallLimit(spark: SparkSession): Unit = {
    def compared(query: String) = {
      def run(isEnabled: Boolean) = {
        spark.conf.set("spark.warpfold.enabled", isEnabled)
        new Run(spark.sql(s"SELECT count(*), bit_xor(xxhash64(*)) FROM ($query)"))
      }
      val (plain, ours) = (run(false), run(true))
      assertEquals(plain.outcome.get, ours.outcome.get, query)
      ours
    }
    val (rows, fewer) = ("range(0, 4400000, 1, 4)", "range(0, 2000000, 1, 4)")
    val few = compared(s"SELECT id % 100, sum(id + 1), max(id + 2) FROM $rows GROUP BY 1")
    assertTrue(few.metric(Aggregate, "numInputRows") > 4400000)
    val many = compared(s"SELECT id * 7 % 1999993, sum(id + 1), max(id) FROM $fewer GROUP BY 1")
    assertTrue(many.metric(Aggregate, "spillSize") > 0)
    val window = compared(s"SELECT lag(id) OVER (PARTITION BY id % 5000 ORDER BY -id) FROM $fewer")
    assertTrue(window.metric(Window, "sparkRows") > 0)
    assertEquals((48L << 20, 0L), (Warpfold.memoryLimit(), Warpfold.liveBytes()))
  }
}
