package dev.warpfold.spark

import java.nio.file.{Files, Path}

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.sql.SparkSession
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.{Tag, Test}
import org.junit.jupiter.api.io.TempDir

import dev.warpfold.{CudaFatalException, Warpfold}

@Tag("short")
class ClusterTest {
  @Test
  def twoExecutorsAndATaskThatFailsOnce(@TempDir home: Path): Unit = {
    val discovery = Files.writeString(
      home.resolve("gpus"),
      "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"0\", \"1\"]}'\n")
    assertTrue(discovery.toFile.setExecutable(true))

    val settings = Seq(
      "spark.task.maxFailures=100",
      "spark.sql.shuffle.partitions=4",
      "spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1",
      s"spark.worker.resource.gpu.discoveryScript=$discovery",
      "spark.worker.resource.gpu.amount=2",
      "spark.executor.resource.gpu.amount=1",
      "spark.task.resource.gpu.amount=0.5",
      "spark.warpfold.backend=cpu",
      "spark.warpfold.memoryLimit=64m",
      "spark.warpfold.batchRows=1000"
    )
    Submit(home, "local-cluster[2,2,1024]", "dev.warpfold.spark.ClusterJob", settings)
  }
}

object ClusterJob {
  private val Query =
    """SELECT k, round(mean, 1), middle, rank() OVER (PARTITION BY k % 3 ORDER BY middle)
      |FROM (SELECT id % 50 k, avg(failing(id)) mean, median(id) middle
      |      FROM range(0, 40000, 1, 8) GROUP BY 1)""".stripMargin

  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    try check(spark)
    finally spark.stop()
  }

  private def check(spark: SparkSession): Unit = {
    val context = spark.sparkContext
    // An executor is listed before it takes tasks.
    def working = context.parallelize(1 to 8, 8).map(_ => SparkEnv.get.executorId).collect().toSet
    while (working.size < 2) Thread.sleep(50)
    // One executor's first use of the library is to decode a record, which must apply the settings.
    val shuffled = "SELECT /*+ REPARTITION(16, id) */ id FROM range(0, 400, 1, 1)"
    assertEquals(400, spark.sql(s"SELECT round(id, -1) FROM ($shuffled)").collect().length)
    val retries = context.longAccumulator
    spark.udf.register(
      "failing",
      (id: Long) => {
        if (id == 4000 && TaskContext.get().attemptNumber() == 0)
          sys.error("the first attempt fails")
        if (id == 4000) retries.add(1)
        id
      })
    val ours = new SparkSuite.Run(spark.sql(Query))
    assertEquals(1L, retries.sum)
    Seq(SparkSuite.Aggregate, SparkSuite.Window, SparkSuite.Project).foreach { operator =>
      assertTrue(ours.metric(operator, "cpuTasks") > 0, operator)
    }
    spark.sql("SET spark.warpfold.enabled=false")
    assertEquals(None, Answers.difference(spark.sql(Query).collect().toList, ours.outcome.get, 0))

    val executors = context
      .parallelize(1 to 16, 16)
      .map { _ =>
        val assigned = TaskContext.get().resources()("gpu").addresses.head
        val state = (
          sys.props.get("warpfold.device").contains(assigned),
          Warpfold.memoryLimit(),
          Warpfold.liveBytes())
        (SparkEnv.get.executorId, state)
      }
      .collect()
      .toSet
    assertEquals(Set("0", "1").map((_, (true, 64L << 20, 0L))), executors)
    assertEquals(None, sys.props.get("warpfold.threads"), "the driver started the library")
    checkFailedGpu(spark)
  }

  /** The task fails in either of the first executors, so only a new one can finish it. */
  private def checkFailedGpu(spark: SparkSession): Unit = {
    spark.udf.register(
      "failingGpu",
      (id: Long) => {
        if (id == 4000 && Set("0", "1")(SparkEnv.get.executorId)) {
          val fatal = classOf[CudaFatalException].getDeclaredConstructor(classOf[String])
          fatal.setAccessible(true)
          throw fatal.newInstance("the GPU has failed")
        }
        id
      }
    )
    spark.sql("SET spark.warpfold.enabled=true")
    val counts =
      spark.sql("SELECT failingGpu(id) % 2, count(*) FROM range(0, 5000, 1, 1) GROUP BY 1")
    assertEquals(List(2500L, 2500L), counts.collect().map(_.getLong(1)).toList)
  }
}
