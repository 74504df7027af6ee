package dev.warpfold.spark

import java.nio.file.Path
import java.util.concurrent.atomic.AtomicBoolean

import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration._

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.optimizer.PushDownLeftSemiAntiJoin
import org.junit.jupiter.api.{Tag, Test}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.io.TempDir

import dev.warpfold.{ColumnVector, OutOfMemoryException, Scalar, Warpfold}
import dev.warpfold.spark.OwnSession.compare
import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.runtime.Scope

/** The library's limit is what an executor with default settings leaves it, or less. */
@Tag("long")
class SmallLimitTest {
  @Test
  @Tag("memory")
  def tasksShareASmallLimit(@TempDir folder: Path): Unit = SmallLimit.run("smallLimit", folder, 4)

  @Test
  def tasksOutlastAThreadThatTakesAllTheMemory(@TempDir folder: Path): Unit =
    SmallLimit.run("crowded", folder, 4)

  @Test
  @Tag("memory")
  def groupsThatCannotFitGoBackToSpark(@TempDir folder: Path): Unit =
    SmallLimit.run("largeGroups", folder, 4)

  @Test
  @Tag("memory")
  def joinsThatDoNotFit(@TempDir folder: Path): Unit = SmallLimit.run("largeJoins", folder, 2)

  @Test
  def withNoRoomAtAllSparkDoesTheWork(@TempDir folder: Path): Unit =
    SmallLimit.run("noRoom", folder, 2, "-Dspark.warpfold.memoryLimit=1k")
}

object SmallLimit extends OwnSession {
  override protected def settings: Map[String, String] =
    Map("spark.warpfold.memoryLimit" -> sys.props.getOrElse("spark.warpfold.memoryLimit", "48m"))

  def largeGroups(spark: SparkSession): Unit = {
    def handedBack(query: String) = compare(spark)(query).metric(Aggregate, "sparkRows")
    val rows = "(SELECT id, if(id % 9 = 0, id % 5000, -1) k FROM range(0, 3000000, 1, 8))"
    def longest(bytes: Int) = s"max(repeat(string(id % 9), if(id % 999 = 0, $bytes, 3)))"
    for (query <- Seq(
        s"SELECT k, size(collect_list(id)), hash(sort_array(collect_list(id))), sum(id) FROM $rows GROUP BY k",
        s"SELECT k, median(id % 300000), count(DISTINCT id % 7) FROM $rows GROUP BY k",
        s"SELECT hash(sort_array(collect_set(id % 500000))) FROM $rows",
        s"SELECT id % 3, hash(${longest(11000000)}) FROM range(0, 5000, 1, 2) GROUP BY 1",
        s"SELECT id % 3, hash(${longest(50000000)}) FROM range(0, 900, 1, 2) GROUP BY 1"
      )) assertTrue(handedBack(query) > 0, query)
    // On either side of the size from which a row goes back.
    for (repeats <- Seq(10000, 23000, 40000); calls <- Seq("max(s)", "max(s), min(s)")) {
      val long = s"(SELECT id % 5 k, repeat(md5(string(id)), $repeats) s FROM range(0, 120, 1, 8))"
      handedBack(s"SELECT k, hash($calls) FROM $long GROUP BY k")
    }
    val many =
      "SELECT id % 99999, sort_array(collect_list(id)) FROM range(0, 2000000, 1, 8) GROUP BY 1"
    assertEquals(0L, handedBack(many))
    assertEquals(0L, Warpfold.liveBytes())
  }

  def largeJoins(spark: SparkSession): Unit = {
    spark.conf.set(Force, true)
    def join(hint: String, left: String, kind: String, right: String) =
      compare(spark)(s"SELECT /*+ $hint(r) */ * FROM ($left) l $kind JOIN ($right) r USING (k)")
    val many = "SELECT id * 3 k, id FROM range(0, 2000000, 1, 4)"
    val mostlyOne = "SELECT if(id % 9 = 0, id, -1) k, -id other FROM range(0, 2500000, 1, 4)"
    val spilled = join("MERGE", many, "FULL", mostlyOne)
    assertEquals(
      (true, 0L),
      (spilled.metric(Join, "spillSize") > 0, spilled.metric(Join, "sparkRows")))
    val few = "SELECT id * 2 k FROM range(0, 900, 1, 2)"
    assertEquals(900L, join("BROADCAST", few, "INNER", many).metric(Join, "sparkRows"))
    val wide =
      "SELECT /*+ REPARTITION(2) */ id k, repeat(md5(string(id)), if(id % 300 = 8, 99000, 1)) s FROM range(0, 900, 1, 2)"
    // Pushed below the shuffle, a broadcast join stays with Spark, as `s` could raise an error.
    spark.conf.set("spark.sql.optimizer.excludedRules", PushDownLeftSemiAntiJoin.ruleName)
    for (hint <- Seq("MERGE", "BROADCAST"); kind <- Seq("LEFT", "RIGHT", "FULL", "LEFT ANTI")) {
      assertTrue(join(hint, wide, kind, few).metric(Join, "sparkRows") > 0, s"$hint $kind")
    }
  }

  def noRoom(spark: SparkSession): Unit = {
    spark.conf.set(Force, true)
    val rows = "(SELECT id, nullif(id % 7, 3) x, string(id % 11) s FROM range(0, 9000, 1, 3))"
    val calls = "sum(x), avg(x * 1.5), max(s), count(x) FILTER (WHERE s > '3'), median(x), " +
      "sort_array(collect_list(x))"
    for ((operator, query) <- Seq(
        Aggregate -> s"SELECT id % 999, $calls FROM $rows GROUP BY 1",
        Aggregate -> s"SELECT id % 999, s, count(DISTINCT x), $calls FROM $rows GROUP BY 1, 2",
        Aggregate -> s"SELECT id, first(s) FILTER (WHERE x > 1), $calls FROM $rows GROUP BY id",
        Aggregate -> s"SELECT $calls FROM $rows",
        Aggregate -> s"SELECT DISTINCT s, x FROM $rows",
        Window -> s"SELECT id, sum(x) OVER (PARTITION BY id % 50 ORDER BY id) FROM $rows",
        GroupLimit -> s"SELECT * FROM (SELECT *, rank() OVER (PARTITION BY s ORDER BY x) n FROM $rows) WHERE n < 3",
        Join -> s"SELECT /*+ MERGE(a) */ a.s, b.x FROM $rows a FULL JOIN $rows b USING (id)",
        Join -> s"SELECT /*+ BROADCAST(a) */ a.s, b.x FROM $rows a JOIN $rows b USING (id)"
      )) assertTrue(compare(spark)(query).metric(operator, "sparkRows") >= 9000, query)
    // A GPU needs no scratch to round, so there a few rows at a time still fit.
    val rounded = compare(spark)(s"SELECT id, round(x / 3, 1) FROM $rows")
    assertTrue(
      rounded.metric(Project, "sparkRows") >= 9000 || rounded.metric(Project, "gpuTasks") > 0)
    val zeros = "(SELECT id, (id % 2 * 2 - 1) * 0D f FROM range(0, 100, 1, 2))"
    for ((operator, query) <- Seq(
        Aggregate -> s"SELECT f, count(*) FROM $zeros GROUP BY f",
        Aggregate -> s"SELECT array(f), f, count(f), median(id) FROM $zeros GROUP BY 1, 2",
        Window -> s"SELECT id, count(*) OVER (PARTITION BY f) FROM $zeros",
        Join -> s"SELECT /*+ MERGE(a) */ a.id, b.id FROM $zeros a JOIN $zeros b USING (f)"
      )) assertTrue(compare(spark)(query).metric(operator, "sparkRows") >= 100, query)
    spark.sql(s"SELECT * FROM $rows").write.parquet("rows")
    spark.read.parquet("rows").createOrReplaceTempView("stored")
    val scanned = compare(spark)("SELECT s, sum(x * 1.5) FROM stored WHERE id >= 1000 GROUP BY s")
    assertEquals(8000L, scanned.metric(Scan, "sparkRows"))
  }

  /** Another thread has every free byte for most of the time, and none is left for a task that starts then. */
  def crowded(spark: SparkSession): Unit = {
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
    withNothingFree(spark)
    assertEquals(0L, Warpfold.liveBytes())
  }

  /** The memory is never freed, so a task that waited for some would not end. */
  private def withNothingFree(spark: SparkSession): Unit = Scope { scope =>
    takeAllMemory(scope)
    val run = compare(spark)("SELECT DISTINCT id * 7 FROM range(0, 2000, 1, 1)")
    assertTrue(run.metric(Aggregate, "sparkRows") >= 2000)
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
  def smallLimit(spark: SparkSession): Unit = {
    val compared = compare(spark) _
    def range(rows: Int) = s"range(0, $rows, 1, 4)"
    val (rows, fewer, more) = (range(4400000), range(2000000), range(2800000))
    val few = compared(s"SELECT id % 100, sum(id + 1), max(id + 2) FROM $rows GROUP BY 1")
    assertTrue(few.metric(Aggregate, "numInputRows") > 4400000)
    val many = compared(s"SELECT id * 7 % 1999993, sum(id + 1), max(id) FROM $fewer GROUP BY 1")
    assertTrue(many.metric(Aggregate, "spillSize") > 0)
    // Each task's rows would be too many even if it ran alone.
    val window = compared(s"SELECT lag(id) OVER (PARTITION BY id % 5000 ORDER BY -id) FROM $more")
    assertEquals(0L, window.metric(Window, "sparkRows"))
    assertTrue(window.metric(Window, "spillSize") > 0)
    val whole = compared(s"SELECT lag(id) OVER (PARTITION BY id % 2 ORDER BY -id) FROM $more")
    assertTrue(whole.metric(Window, "sparkRows") > 0)
    assertEquals((48L << 20, 0L), (Warpfold.memoryLimit(), Warpfold.liveBytes()))
  }
}
