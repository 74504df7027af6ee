package dev.warpfold.spark.bench

import scala.io.Source

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types._

/** One engine's process. For each case named on its input it prints a time, rows and checksum. */
object Worker {
  val Mark = "result"

  /** Each case first runs on this many rows, so that its code is compiled. */
  private val WarmUpRows = 1000000L

  private val CleanUpMillis = 100L

  private val Engines = Map(
    "cpu" -> warpfold("cpu"),
    "gpu" -> warpfold("gpu"),
    "rapids" -> Map(
      "spark.plugins" -> "com.nvidia.spark.SQLPlugin",
      "spark.shuffle.manager" -> "com.nvidia.spark.rapids.spark413.RapidsShuffleManager",
      "spark.rapids.memory.pinnedPool.size" -> "8g",
      "spark.rapids.sql.explain" -> "NONE"
    ),
    "comet" -> Map(
      "spark.plugins" -> "org.apache.spark.CometPlugin",
      "spark.shuffle.manager" -> "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager")
  )

  private def warpfold(backend: String) =
    Map("spark.plugins" -> "dev.warpfold.spark.WarpfoldPlugin", "spark.warpfold.backend" -> backend)

  /** The first argument is an engine, or `data` just to write the files. */
  def main(args: Array[String]): Unit = {
    val (engine, options) = (args.head, new Options(args.toList.tail))
    val builder = SparkSession
      .builder()
      .master("local[*]")
      .config("spark.ui.enabled", "false")
      .config("spark.driver.host", "127.0.0.1")
      .config("spark.memory.offHeap.enabled", "true")
      .config("spark.memory.offHeap.size", options.heap)
      .config("spark.sql.shuffle.partitions", options.partitions.toLong)
    Engines.getOrElse(engine, Map.empty).foreach { case (key, value) => builder.config(key, value) }
    val spark = builder.getOrCreate()
    try {
      def register(rows: Long, within: String) = options.files match {
        case Some(folder) => Workloads.register(spark, folder.resolve(within), options.cases)
        case None => Workloads.write(spark, options.data, rows, options.cases)
      }
      register(Math.min(WarmUpRows, options.rows), "warm")
      if (engine != "data") options.cases.foreach(run(spark, _))
      register(options.rows, "")
      println(Mark)
      Source.stdin.getLines().foreach(measure(spark, _))
    } finally spark.stop()
  }

  private def measure(spark: SparkSession, name: String): Unit = {
    val start = System.nanoTime
    val (rows, checksum) = run(spark, name)
    val millis = (System.nanoTime - start) / 1000000
    // Spark deletes the shuffle's files once they are collected, which no later run should pay for.
    System.gc()
    Thread.sleep(CleanUpMillis)
    println(Seq[Any](Mark, millis, rows, checksum).mkString("\t"))
  }

  /** Reads every value of the result where it is made. */
  private def run(spark: SparkSession, name: String): (Long, Double) = {
    val frame = spark.sql(Workloads.query(name))
    val types = frame.schema.fields.map(_.dataType)
    val parts = frame.queryExecution.toRdd.mapPartitions { rows =>
      var (count, sum) = (0L, 0d)
      while (rows.hasNext) {
        sum += checksum(rows.next(), types)
        count += 1
      }
      Iterator.single((count, sum))
    }
    parts.collect().foldLeft((0L, 0d))((a, b) => (a._1 + b._1, a._2 + b._2))
  }

  private def checksum(row: InternalRow, types: Array[DataType]): Double = {
    var sum = 0d
    var i = 0
    while (i < types.length) {
      val dataType = types(i)
      sum += (if (row.isNullAt(i)) 0d
              else if (dataType.isInstanceOf[DoubleType]) row.getDouble(i)
              else if (dataType.isInstanceOf[LongType]) row.getLong(i).toDouble
              else if (dataType.isInstanceOf[IntegerType]) row.getInt(i).toDouble
              else if (dataType.isInstanceOf[StringType]) row.getUTF8String(i).hashCode.toDouble
              else row.get(i, dataType).hashCode.toDouble)
      i += 1
    }
    sum
  }
}
