package org.apache.spark.sql.warpfold

import java.io.File
import java.util.UUID

import org.apache.hadoop.conf.Configuration
import org.apache.spark.{SparkConf, SparkContext, SparkEnv, TaskContext}
import org.apache.spark.memory.TaskMemoryManager
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.storage.TempLocalBlockId

/** What the plugin needs of the members that only Spark's own packages can see. */
object Internals {
  def liveConf(spark: SparkContext): SparkConf = spark.conf

  /** A new operator belongs to the thread's active session, and not every thread has one. */
  def inSessionOf[T](plan: SparkPlan)(body: => T): T = plan.session.withActive(body)

  def hadoopConf(plan: SparkPlan, options: Map[String, String]): Configuration =
    plan.session.sessionState.newHadoopConfWithOptions(options)

  def memoryManager(task: TaskContext): TaskMemoryManager = task.taskMemoryManager()

  def throwIfCancelled(task: TaskContext): Unit = task.killTaskIfInterrupted()

  def isExecutorProcess: Boolean = SparkEnv.get.executorId != SparkContext.DRIVER_IDENTIFIER

  /** The threads of a local master, and 0 for any other. */
  def localCores(conf: SparkConf): Int = conf.get("spark.master", "") match {
    case master if master.startsWith("local") => SparkContext.numDriverCores(master, conf)
    case _ => 0
  }

  def localDirectories: Array[File] = SparkEnv.get.blockManager.diskBlockManager.localDirs

  /** Takes bytes of Spark's memory for what no task owns, until the result is closed. */
  def reserveStorage(bytes: Long): Option[AutoCloseable] = {
    val manager = SparkEnv.get.memoryManager
    val mode = manager.tungstenMemoryMode
    val release: AutoCloseable = () => manager.releaseStorageMemory(bytes, mode)
    Some(release).filter(_ =>
      manager.acquireStorageMemory(TempLocalBlockId(UUID.randomUUID), bytes, mode))
  }

  def countInput(task: TaskContext, bytes: Long, rows: Long): Unit = {
    task.taskMetrics().inputMetrics.incBytesRead(bytes)
    task.taskMetrics().inputMetrics.incRecordsRead(rows)
  }

  def countSpill(task: TaskContext, diskBytes: Long): Unit =
    task.taskMetrics().incDiskBytesSpilled(diskBytes)
}
