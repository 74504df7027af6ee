package dev.warpfold.spark

import java.nio.file.{Files, Path}
import java.util.Comparator

import scala.util.{Failure, Success, Try}

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.{DataFrame, Row, SparkSession}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.junit.jupiter.api.{AfterEach, DynamicTest}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.Warpfold
import dev.warpfold.spark.plan.KeptInSparkExec

/**
 * Runs queries with the plugin and without, in one session for all the tests. The view `samples`
 * is [[Samples]] in Parquet, and `sample_rows` is the same from a source of rows.
 */
abstract class SparkSuite {
  import SparkSuite._

  protected def spark: SparkSession = session

  protected def withConf[T](settings: (String, Any)*)(body: => T): T = {
    val before = settings.map { case (key, _) => (key, spark.conf.getAll.get(key)) }
    settings.foreach { case (key, value) => spark.conf.set(key, value.toString) }
    try body
    finally
      before.foreach { case (key, old) => old.fold(spark.conf.unset(key))(spark.conf.set(key, _)) }
  }

  protected def inBothModes(body: => Unit): Unit =
    Seq(true, false).foreach(isAnsi => withConf(Ansi -> isAnsi)(body))

  protected def withAndWithoutAdaptive(body: => Unit): Unit =
    Seq(true, false).foreach(isAdaptive => withConf(Adaptive -> isAdaptive)(body))

  /** Makes a view of the query's rows in Parquet. */
  protected def store(view: String, query: String): Unit = {
    val path = folder.resolve(view).toString
    spark.sql(query).write.mode("overwrite").parquet(path)
    spark.read.parquet(path).createOrReplaceTempView(view)
  }

  /** Asserts that the rows, or the error, are plain Spark's. */
  protected def compare(query: String, tolerance: Double = 1e-9): Run = {
    val plain = withConf("spark.warpfold.enabled" -> false)(new Run(spark.sql(query)))
    val ours = new Run(spark.sql(query))
    def context = s"$query\nwith ANSI ${spark.conf.get(Ansi)}\n${ours.plan}"
    assertFalse(plain.names.exists(_.startsWith("Warpfold")), "it ran though it was off")
    assertEquals(plain.frame.schema, ours.frame.schema)
    (plain.outcome, ours.outcome) match {
      case (Success(expected), Success(found)) =>
        Answers.difference(expected, found, tolerance).foreach(d => fail[Unit](s"$d\n$context"))
      case (Success(_), Failure(error)) => fail[Unit](context, error)
      case _ =>
        assertTrue(plain.errorClass.nonEmpty, () => s"${plain.outcome}\n$context")
        assertEquals(plain.errorClass, ours.errorClass, () => s"${ours.outcome}\n$context")
    }
    ours
  }

  /** As [[compare]], and that the operator ran with nothing left to Spark. */
  protected def runs(operator: String, query: String, tolerance: Double = 1e-9): Run = {
    val run = compare(query, tolerance)
    assertEquals(Nil, run.reasons, () => s"$query\n${run.plan}")
    assertTrue(run.names.contains(operator), () => s"no $operator for $query\n${run.plan}")
    run
  }

  /** As [[compare]], and that EXPLAIN gives this reason, and no other, for what stays. */
  protected def stays(query: String, reason: String): Run = {
    val run = compare(query)
    assertEquals(List(reason), run.reasons.distinct, () => s"$query\n${run.plan}")
    for (explain <- Seq("EXPLAIN", "EXPLAIN FORMATTED")) {
      val text = spark.sql(s"$explain $query").head().getString(0)
      assertTrue(text.contains(reason), text)
    }
    run
  }

  protected def each[T](items: Seq[T])(test: T => Unit): Array[DynamicTest] =
    items.map(item => DynamicTest.dynamicTest(item.toString, () => test(item))).toArray

  /** The tasks of a job that failed may outlast it for a moment. */
  @AfterEach
  def leavesNoMemoryBehind(): Unit = {
    val deadline = System.nanoTime + 30e9.toLong
    while (Warpfold.liveBytes() > 0 && System.nanoTime < deadline) Thread.sleep(10)
    assertEquals(0L, Warpfold.liveBytes(), "live bytes")
  }
}

object SparkSuite extends AdaptiveSparkPlanHelper {
  val Ansi = "spark.sql.ansi.enabled"
  val Adaptive = "spark.sql.adaptive.enabled"
  val BatchRows = "spark.warpfold.batchRows"
  val Force = "spark.warpfold.force"
  val ScanSwitch = "spark.warpfold.scan.enabled"

  val Aggregate = "WarpfoldAggregate"
  val Scan = "WarpfoldScan"
  val Filter = "WarpfoldFilter"
  val Top = "WarpfoldTop"
  val Expand = "WarpfoldExpand"
  val GroupLimit = "WarpfoldGroupLimit"
  val Join = "WarpfoldJoin"
  val Project = "WarpfoldProject"
  val Window = "WarpfoldWindow"

  /** Small enough that a few hundred thousand groups must spill. */
  private val ExecutionMemory = "48m"

  lazy val folder: Path = {
    val made = Files.createTempDirectory("warpfold-spark")
    sys.addShutdownHook {
      Try(Files.walk(made).sorted(Comparator.reverseOrder[Path]).forEach(_.toFile.delete()))
    }
    made
  }

  def localSession(cores: Int): SparkSession.Builder = SparkSession
    .builder()
    .master(s"local[$cores]")
    .config("spark.plugins", classOf[WarpfoldPlugin].getName)
    .config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")

  private lazy val session: SparkSession = {
    val spark = localSession(cores = 2)
      .config("spark.memory.offHeap.enabled", "true")
      .config("spark.memory.offHeap.size", ExecutionMemory)
      .config("spark.buffer.pageSize", "1m")
      .config("spark.unsafe.exceptionOnMemoryLeak", "true")
      .config("spark.sql.shuffle.partitions", "3")
      .config("spark.sql.session.timeZone", "UTC")
      .config("spark.sql.datetime.java8API.enabled", "true")
      .config("spark.sql.codegen.fallback", "false")
      .config("spark.sql.warehouse.dir", folder.resolve("warehouse").toString)
      .getOrCreate()
    val rows =
      spark.createDataFrame(spark.sparkContext.parallelize(Samples.rows, 2), Samples.Schema)
    rows.createOrReplaceTempView("sample_rows")
    rows.write.parquet(folder.resolve("samples").toString)
    spark.read.parquet(folder.resolve("samples").toString).createOrReplaceTempView("samples")
    spark
  }

  /** A query that has been run. */
  final class Run(val frame: DataFrame) {
    val outcome: Try[Seq[Row]] = Try(frame.collect().toList)
    val plan: SparkPlan = frame.queryExecution.executedPlan

    /** From the top down, with those of subqueries. */
    def operators: Seq[SparkPlan] = collectWithSubqueries(plan) { case any => any }
    def names: Seq[String] = operators.map(_.nodeName)
    def reasons: List[String] = operators.collect { case KeptInSparkExec(why, _) => why }.toList

    /** The joins, aggregates, windows and scans of files that are Spark's own. */
    def leftToSpark: List[String] = {
      val listed = operators.collect { case ours if ours.nodeName == Scan => ours.children.head }
      val others = operators.filterNot(plan => listed.exists(_ eq plan)).map(_.nodeName).toList
      others.filter(_.matches("(?!Warpfold).*(Join|Aggregate|Window|Product|Scan parquet).*"))
    }

    def metric(operator: String, name: String): Long =
      operators.filter(_.nodeName == operator).map(_.metrics(name).value).sum

    def errorClass: Option[String] = outcome.failed.toOption.flatMap { error =>
      val causes = Iterator.iterate(error)(_.getCause).takeWhile(_ != null).toList
      // The two Sparks have no method for it in common, but each starts its message with it.
      val messages = causes.reverse.collect { case known: SparkThrowable => known.getMessage }
      messages.flatMap("^\\[[A-Z_.]+\\]".r.findFirstIn(_)).headOption
    }
  }
}
