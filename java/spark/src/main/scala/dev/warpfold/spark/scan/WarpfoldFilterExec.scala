package dev.warpfold.spark.scan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{FilterExec, SparkPlan}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A filter in the native plan of the [[WarpfoldScanExec]] that is its child. */
final case class WarpfoldFilterExec(condition: Expression, child: SparkPlan) extends ScanStage {
  @transient override lazy val output: Seq[Attribute] = FilterExec(condition, child).output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override lazy val metrics: Map[String, SQLMetric] =
    Map("numOutputRows" -> SQLMetrics.createMetric(sparkContext, "number of output rows"))

  override def isScanned: Boolean = true

  override def chain: ScanChain =
    executeQuery(child.asInstanceOf[ScanStage].chain.filter(condition, metrics))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = scanned

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
