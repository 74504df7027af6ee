package dev.warpfold.spark.scan

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.execution.datasources.FilePartition
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.util.SerializableConfiguration

import dev.warpfold.spark.data.{Batch, HostBatch}
import dev.warpfold.spark.runtime.OperatorTask

/** It has the partitions of Spark's scan, and computes that for one split at a time if it must. */
final private[scan] class ScanRDD(
    spark: RDD[HostBatch],
    plan: SplitPlan,
    hadoop: Broadcast[SerializableConfiguration],
    metrics: List[Map[String, SQLMetric]],
    batchRows: Int)
    extends RDD[Batch](spark) {
  override protected def getPartitions: Array[Partition] = spark.partitions

  override def compute(partition: Partition, context: TaskContext): Iterator[Batch] = {
    val task = new OperatorTask(metrics.head, batchRows)
    val (others, top) = metrics.tail.splitAt(metrics.size - (if (plan.isTop) 2 else 1))
    def count(operators: Seq[Map[String, SQLMetric]], amount: Long, names: String*) =
      for (own <- operators; name <- names) own.get(name).foreach(_.add(amount))
    def countKept(rows: Long) = {
      count(others, rows, "numInputRows", "numOutputRows")
      count(top, rows, "numInputRows")
    }
    val batches = partition match {
      case FilePartition(index, files) =>
        if (files.nonEmpty) count(others, 1, if (task.memory.isOnGpu) "gpuTasks" else "cpuTasks")
        val scan = new ScanTask(
          plan,
          hadoop.value.value,
          task,
          countKept,
          file => spark.iterator(FilePartition(index, Array(file)), context))
        scan.run(files.toList)
      case _ => task.handedBack(spark.iterator(partition, context))
    }
    batches.map { batch =>
      count(top, batch.rows.toLong, "numOutputRows")
      if (batch.isInstanceOf[HostBatch]) {
        countKept(batch.rows.toLong)
        count(others, batch.rows.toLong, "sparkRows")
      }
      batch
    } ++ {
      task.scope.close()
      Nil
    }
  }
}
