package dev.warpfold.spark

import java.nio.file.Path
import java.util.concurrent.atomic.AtomicInteger

import scala.util.Try

import org.apache.spark.TaskContext
import org.apache.spark.sql.{Row, SparkSession}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.warpfold.Internals
import org.junit.jupiter.api.{Tag, Test}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Assumptions.assumeTrue
import org.junit.jupiter.api.io.TempDir

import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.shim.Shim

/** Map output is lost after one task has read it, so that the others read a second attempt's. */
@Tag("short")
class RetryTest {
  @Test
  def aRetryIsJudgedAsSparkJudgesIt(@TempDir folder: Path): Unit = {
    val conf = new SQLConf
    conf.setConfString(Retries.Setting, "true")
    assumeTrue(Shim.current.checksRetries(conf), "this Spark keeps no checksums of rows")
    Retries.run("retries", folder, 1)
  }
}

object Retries extends OwnSession {
  val Setting = "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch"
  private val Rows = 4000
  private val attempts = new AtomicInteger

  override protected def settings: Map[String, String] =
    Map(Setting -> "true", Adaptive -> "false", BatchRows -> "100")

  def retries(spark: SparkSession): Unit = {
    for (isOn <- Seq(false, true)) {
      val changed = (attempt: Int) => (0 until Rows).map(i => Row(i % 50, attempt.toDouble))
      assertEquals(
        Rows.toLong,
        total(spark, "SELECT count(x) FROM source GROUP BY k", isOn, changed).get)
    }
    val counts = "SELECT count(*) n, sum(x) FROM source GROUP BY k"
    val shares = "SELECT 1L n, sum(x) OVER (PARTITION BY k) FROM source"
    for (query <- Seq(counts, shares)) {
      def check(finishes: Boolean)(rows: Int => Seq[Row]): Unit = for (isOn <- Seq(false, true)) {
        val outcome = total(spark, query, isOn, rows)
        assertEquals(if (finishes) Some(Rows.toLong) else None, outcome.toOption, s"$query $isOn")
        assertTrue(
          outcome.fold(_.getMessage.contains("indeterminate"), _ => true),
          outcome.toString)
      }
      def rows(key: Int => Int, value: Int => Double) =
        (0 until Rows).map(i => Row(key(i), value(i)))
      check(finishes = false)(attempt => rows(i => i * (attempt + 1) % 97 % (60 + attempt), _ => 1))
      check(finishes = false)(attempt => rows(_ % 50, i => if (i == 7) attempt.toDouble else 1))
      // In another order the rows are cut into other batches, and are passed on or not.
      check(finishes = true) { attempt =>
        val same = rows(_ % 500, _.toDouble)
        if (attempt == 0) same else same.sortBy(_.getInt(0))
      }
    }
  }

  /** Of the result's first column. */
  private def total(spark: SparkSession, query: String, isOn: Boolean, rows: Int => Seq[Row]) = {
    attempts.set(0)
    spark.conf.set("spark.warpfold.enabled", isOn)
    val versions = Vector.tabulate(2)(rows)
    val source = spark.sparkContext
      .parallelize(Seq(0), 1)
      .flatMap(_ => versions(Math.min(Retries.attempts.getAndIncrement(), 1)))
    spark
      .createDataFrame(source, StructType.fromDDL("k INT, x DOUBLE"))
      .createOrReplaceTempView("source")
    val execution = spark.sql(query).queryExecution
    assertEquals(isOn, execution.executedPlan.toString.contains("WarpfoldExchange"))
    val parts = execution.toRdd.mapPartitions { result =>
      val sum = result.map(_.getLong(0)).sum
      if (TaskContext.getPartitionId() == 0 && Retries.attempts.get == 1) Retries.loseMapOutput()
      Iterator(sum)
    }
    val outcome = Try(parts.collect().sum)
    assertEquals(2, attempts.get)
    outcome
  }

  private def loseMapOutput(): Unit =
    Internals.localDirectories.flatMap(_.listFiles).flatMap(_.listFiles).foreach { file =>
      if (file.getName.startsWith("shuffle_")) file.delete()
    }
}
