package dev.warpfold.spark.scan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{FileSourceScanExec, SparkPlan}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.runtime.OperatorTask

/**
 * Reads the splits of Spark's scan natively. That scan stays its child, so that Spark's rules still
 * prune its partitions and buckets.
 */
final case class WarpfoldScanExec(child: SparkPlan) extends ScanStage {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override lazy val metrics: Map[String, SQLMetric] =
    OperatorTask.metrics(sparkContext) - "numInputRows" +
      ("sparkSplits" -> SQLMetrics.createMetric(sparkContext, "splits handed back to Spark"))

  override def isScanned: Boolean = true
  override def chain: ScanChain = ScanChain(child.asInstanceOf[FileSourceScanExec], List(metrics))
  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = scanned

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
