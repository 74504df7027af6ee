package dev.warpfold.spark.aggregate

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, Expression}
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.util.truncatedString
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.{HostBatch, RowDigest}
import dev.warpfold.spark.exec.WarpfoldExec
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.scan.ScanStage

/**
 * Any stage of an aggregation. Its keys and its functions' inputs are columns, and the buffers that
 * it merges are the child's last. It gives the keys, and then the buffers or the results.
 */
final case class WarpfoldAggregateExec(
    requiredChildDistributionExpressions: Option[Seq[Expression]],
    groupingExpressions: Seq[Attribute],
    aggregateExpressions: Seq[AggregateExpression],
    aggregateAttributes: Seq[Attribute],
    resultExpressions: Seq[Attribute],
    child: SparkPlan)
    extends BaseAggregateExec
    with WarpfoldExec {
  override def isStreaming: Boolean = false
  override def numShufflePartitions: Option[Int] = None
  override def initialInputBufferOffset: Int = groupingExpressions.size

  override def input: Seq[Attribute] = {
    val (merges, updates) = aggregateExpressions.partition(Lowering.isMerge)
    val bufferCount = merges.map(_.aggregateFunction.aggBufferAttributes.size).sum
    val (columns, buffers) = child.output.splitAt(child.output.size - bufferCount)
    columns.filter(AttributeSet(groupingExpressions ++ updates).contains) ++ buffers
  }

  override lazy val metrics: Map[String, SQLMetric] = OperatorTask.metricsOfSpilling(sparkContext) +
    ("passedRows" -> SQLMetrics.createMetric(sparkContext, "rows passed on unaggregated"))

  /** Whether a later stage merges this one's rows, so that a group may come more than once. */
  def isPartial: Boolean = requiredChildDistributionExpressions.isEmpty

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = aggregated(None)

  /** As `executeColumnar`, and adds what the groups depend on to the digest. */
  def executeDigesting(digest: RowDigest): RDD[ColumnarBatch] = executeQuery(
    aggregated(Some(digest)))

  private def aggregated(digest: Option[RowDigest]): RDD[ColumnarBatch] = {
    val stage =
      Stage(groupingExpressions.toList, aggregateExpressions.toList, input.toList, isPartial)
    val fallback = SparkAggregate(this)
    // A scan's rows depend only on the task's files, so only others need the heap for a digest.
    val isScanned = ScanStage.unapply(child).nonEmpty
    val isAnywhere = new StageSteps(stage).takesBackend && (digest.isEmpty || isScanned)
    transformed(inputAnywhereIf(isAnywhere)) { (task, batches) =>
      val steps = new StageSteps(stage)
      val digested = batches.map { batch =>
        batch match {
          case host: HostBatch if !isAnywhere => digest.foreach(_.add(steps.essentials(host)))
          case _ => digest.foreach(_.count(batch.rows))
        }
        batch
      }
      new Aggregator(steps, fallback, task).run(digested)
    }
  }

  override def simpleString(maxFields: Int): String = {
    def list(items: Seq[Expression]) = truncatedString(items, "[", ", ", "]", maxFields)
    s"$nodeName(keys=${list(groupingExpressions)}, functions=${list(aggregateExpressions)})"
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
