package dev.warpfold.spark

import java.nio.file.Path

import org.apache.spark.sql.SparkSession
import org.junit.jupiter.api.{Tag, Test}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.io.TempDir

import dev.warpfold.spark.SparkSuite._

/** Jobs that plain Spark finishes in a small heap. */
@Tag("memory")
class HeapTest {
  private def run(job: String, folder: Path, cores: Int, heap: String, more: String*) = {
    val options = Seq(s"-Xmx$heap", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError") ++ more
    Heap.run(job, folder, cores, options: _*)
  }

  @Test
  def valuesThatAreWiderThanTheirInput(@TempDir folder: Path): Unit = run("wide", folder, 2, "1g")

  @Test
  def buffersThatAreWiderThanTheirStates(@TempDir folder: Path): Unit =
    run("sparse", folder, 2, "600m")

  @Test
  def eightTasksInOneGigabyte(@TempDir folder: Path): Unit = run("crowded", folder, 8, "1g")

  @Test
  def aWindowWithOneHugePartition(@TempDir folder: Path): Unit = run("window", folder, 2, "512m")

  @Test
  def valuesThatRepeatOnlyAcrossTasks(@TempDir folder: Path): Unit = {
    val offHeap = Seq("enabled=true", "size=8g").map("-Dspark.memory.offHeap." + _)
    run("repeats", folder, 2, "512m", offHeap: _*)
  }
}

object Heap extends OwnSession {
  private def store(spark: SparkSession, rows: Int, files: Int, columns: String*): Unit = {
    spark
      .range(0, rows.toLong, 1, files)
      .selectExpr(columns: _*)
      .write
      .mode("overwrite")
      .parquet("t")
    spark.read.parquet("t").createOrReplaceTempView("t")
  }

  private def check(spark: SparkSession, operator: String, query: String): Unit =
    assertTrue(OwnSession.compare(spark)(query).metric(operator, "numInputRows") > 0, query)

  def wide(spark: SparkSession): Unit = {
    store(spark, 1200000, 1, "id % 10 k", "id % 100 c", "id x")
    val sums = (0 until 100).map(n => s"sum(CASE WHEN c = $n THEN x ELSE 0 END)").mkString(", ")
    check(spark, Aggregate, s"SELECT k, $sums FROM t GROUP BY k")
    check(
      spark,
      Aggregate,
      "SELECT k, count(repeat(string(nullif(c, 7)), 500)), hash(max(repeat(string(c), 500))) FROM t GROUP BY k")
    store(spark, 360000, 2, "id % 10 k", "id div 4000 c", "repeat(md5(string(id % 7)), 64) s")
    val pivot = (0 until 90).map(n => s"hash(max(CASE WHEN c = $n THEN s END))").mkString(", ")
    check(spark, Aggregate, s"SELECT k, $pivot FROM t GROUP BY k")
    store(spark, 1200000, 1, "id x")
    // The long values come last, when batches have been sized by the short ones.
    val late = "repeat(string(x), if(x > 1190000, 10000, 1))"
    check(spark, Window, s"SELECT hash(lag(s) OVER (ORDER BY x)) FROM (SELECT x, $late s FROM t)")
  }

  def sparse(spark: SparkSession): Unit = {
    store(spark, 100000, 1, "id", "int(id % 400) p")
    check(spark, Aggregate, "SELECT id, approx_count_distinct(p, 0.02) FROM t GROUP BY id")
  }

  def crowded(spark: SparkSession): Unit = {
    spark.conf.set("spark.sql.shuffle.partitions", 8L)
    store(spark, 8000000, 8, "id * 7 % 3999971 k", "id x", "id % 1000 y")
    check(spark, Aggregate, "SELECT k, sum(x), avg(y), max(x), count(y) FROM t GROUP BY k")
    store(spark, 200000, 8, "id % 5000 k", "repeat(md5(string(id % 300)), 64) s")
    check(spark, Aggregate, "SELECT k, hash(s), count(*) FROM t GROUP BY k, s")
    check(spark, Window, "SELECT hash(s), rank() OVER (PARTITION BY k ORDER BY s) FROM t")
  }

  def repeats(spark: SparkSession): Unit = {
    spark.conf.set("spark.sql.shuffle.partitions", 1L)
    check(spark, Aggregate, "SELECT median(id % 20000) FROM range(0, 36000000, 1, 900)")
    def medians(key: String, value: String, rows: Int, tasks: Int) = spark
      .sql(s"SELECT bigint($key), median($value) FROM range(0, $rows, 1, $tasks) GROUP BY 1")
      .collect()
      .map(row => row.getLong(0) -> row.getDouble(1))
      .toMap
    // One group repeats, but the task's values as a whole do not.
    val isHot = "id % 2 = 0 AND id < 54000000"
    val mixed = medians(s"if($isHot, -1, id % 3000)", s"if($isHot, id % 30000, id)", 60000000, 2000)
    assertEquals((14999d, 29998501d), (mixed(-1), mixed(1)))
    // Counting these would take more room than listing them.
    assertEquals(Map(0L -> 4500000d), medians("id div 10000000", "id", 9000001, 64))
  }

  def window(spark: SparkSession): Unit = {
    store(spark, 6000000, 2, "1 k", "id", "id % 1000 x", "string(id) s")
    check(spark, Window, "SELECT s, sum(x) OVER (PARTITION BY k ORDER BY id) FROM t")
  }
}
