package dev.warpfold.spark.aggregate

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, Expression}
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.util.truncatedString
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.RowDigest
import dev.warpfold.spark.exec.DigestsInput
import dev.warpfold.spark.runtime.OperatorTask

/**
 * Any stage of an aggregation. Its keys and its functions' inputs are columns, and the buffers that
 * it merges are the child's last. It gives the keys, and then Spark's own buffers or the results.
 */
final case class WarpfoldAggregateExec(
    requiredChildDistributionExpressions: Option[Seq[Expression]],
    groupingExpressions: Seq[Attribute],
    aggregateExpressions: Seq[AggregateExpression],
    aggregateAttributes: Seq[Attribute],
    resultExpressions: Seq[Attribute],
    child: SparkPlan)
    extends BaseAggregateExec
    with DigestsInput {
  override def isStreaming: Boolean = false
  override def numShufflePartitions: Option[Int] = None
  override def initialInputBufferOffset: Int = groupingExpressions.size

  override def input: Seq[Attribute] = {
    val (merges, updates) = aggregateExpressions.partition(Lowering.isMerge)
    val bufferCount = merges.map(_.aggregateFunction.aggBufferAttributes.size).sum
    val (columns, buffers) = child.output.splitAt(child.output.size - bufferCount)
    columns.filter(AttributeSet(groupingExpressions ++ updates).contains) ++ buffers
  }

  override lazy val metrics: Map[String, SQLMetric] = OperatorTask.metrics(sparkContext) ++ Map(
    "spillSize" -> SQLMetrics.createSizeMetric(sparkContext, "spill size"),
    "passedRows" -> SQLMetrics.createMetric(sparkContext, "rows passed on unaggregated"))

  /** Whether a later stage merges this one's rows, so that a group may come more than once. */
  def isPartial: Boolean = requiredChildDistributionExpressions.isEmpty

  /**
   * Spark reruns or aborts a stage if a retried task's checksum changes. Partial groups may change
   * with the free memory and the order of additions, and yet merge to the same.
   */
  override def isBetterDigest: Boolean = isPartial

  override protected def batches(digest: Option[RowDigest]): RDD[ColumnarBatch] = {
    val stage =
      Stage(groupingExpressions.toList, aggregateExpressions.toList, input.toList, isPartial)
    val fallback = SparkAggregate(this)
    transformed(inputBatches(startsSmall = false, digest = digest)) { (task, ofTask) =>
      new Aggregator(new StageSteps(stage), fallback, task).run(ofTask)
    }
  }

  override def simpleString(maxFields: Int): String = {
    def list(items: Seq[Expression]) = truncatedString(items, "[", ", ", "]", maxFields)
    s"$nodeName(keys=${list(groupingExpressions)}, functions=${list(aggregateExpressions)})"
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
