package dev.warpfold.spark.scan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Ends the native plan of a scan by keeping each split's first rows in an order. Spark's top-N
 * above it picks among those, so a split that Spark reads may give all of its rows.
 */
final case class WarpfoldTopExec(limit: Int, sortOrder: Seq[SortOrder], child: SparkPlan)
    extends ScanStage {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning

  override lazy val metrics: Map[String, SQLMetric] =
    Map("numOutputRows" -> SQLMetrics.createMetric(sparkContext, "number of output rows"))

  override def isScanned: Boolean = true

  override def chain: ScanChain =
    executeQuery(child.asInstanceOf[ScanStage].chain.first(limit, sortOrder, metrics))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = scanned

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
