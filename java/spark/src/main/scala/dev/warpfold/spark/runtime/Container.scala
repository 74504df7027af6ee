package dev.warpfold.spark.runtime

import org.apache.spark.{SparkConf, SparkEnv}
import org.apache.spark.sql.warpfold.Internals

import dev.warpfold.spark.Settings

/** What Spark's settings give an executor. */
final class Container(conf: SparkConf) {
  import Container._

  /** The tasks that run at once. */
  val slots: Int = {
    val cores = conf.get("spark.master", "") match {
      case _ if Internals.localCores(conf) > 0 => Internals.localCores(conf)
      case _ if conf.contains("spark.executor.cores") => conf.getInt("spark.executor.cores", 1)
      case LocalCluster(ofWorker) => ofWorker.toInt
      case master if master == "yarn" || master.startsWith("k8s") => 1
      case _ => Runtime.getRuntime.availableProcessors
    }
    Math.max((cores / conf.getDouble("spark.task.cpus", 1)).toInt, 1)
  }

  /** The bytes outside the heap that the library may take. */
  def nativeBytes: Long = Math.max(offHeapBytes + overheadBytes / OverheadShare, 1)

  /** The driver, the compiler and pinned buffers take host memory that no limit counts. */
  def hasRoomForGpu: Boolean = offHeapBytes + overheadBytes >= GpuRoom

  /** Whether each task can hold the pages of some columns, beside the operator that it feeds. */
  def hasRoomForScan: Boolean = {
    val limits = Seq("cpuMemoryLimit", "memoryLimit").map(Settings.Prefix + _).filter(conf.contains)
    val hasGpu = conf.getDouble("spark.executor.resource.gpu.amount", 0) > 0
    val byDefault =
      if (Internals.localCores(conf) > 0 || hasGpu && hasRoomForGpu) Long.MaxValue else nativeBytes
    limits
      .map(conf.getSizeAsBytes(_))
      .reduceOption(_ min _)
      .getOrElse(byDefault) / slots >= ScanRoom
  }

  /** What Spark lets each task reserve outside the heap, if that is where they reserve. */
  def offHeapOfTask: Long = if (offHeapBytes > 0) offHeapBytes / slots else Long.MaxValue

  private def offHeapBytes: Long = {
    val isOffHeap = conf.getBoolean("spark.memory.offHeap.enabled", defaultValue = false)
    if (isOffHeap) conf.getSizeAsBytes("spark.memory.offHeap.size", 0L) else 0L
  }

  private def overheadBytes: Long = {
    val heap = conf.getSizeAsMb("spark.executor.memory", "1g")
    val factor = conf.getDouble("spark.executor.memoryOverheadFactor", 0.1)
    val least = conf.getSizeAsMb("spark.executor.minMemoryOverhead", "384m")
    val byDefault = Math.max((heap * factor).toLong, least)
    conf.getSizeAsMb("spark.executor.memoryOverhead", s"${byDefault}m") << 20
  }

  /** The bytes at which a batch ends. */
  def batchBytes(heap: Long): Int =
    Math.max(Math.min(heap / slots / HeapShare, MostBatchBytes), LeastBatchBytes).toInt
}

object Container {
  private val LocalCluster = """local-cluster\[\s*\d+\s*,\s*(\d+).*""".r

  /** The rest of the overhead is for what it was meant for: the JVM itself, Netty and Python. */
  private val OverheadShare = 8
  private val GpuRoom = 1L << 30
  private val ScanRoom = 64L << 20

  /** Each of a task's operators has a few batches, and Spark's own memory is 60% of the heap. */
  private val HeapShare = 64
  private val MostBatchBytes = 32L << 20
  private val LeastBatchBytes = 256L << 10

  /** Of the process that a task runs in. */
  def current: Container = new Container(SparkEnv.get.conf)

  def batchBytes: Int = current.batchBytes(Runtime.getRuntime.maxMemory)
}
