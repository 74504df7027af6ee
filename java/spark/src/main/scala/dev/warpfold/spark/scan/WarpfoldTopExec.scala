package dev.warpfold.spark.scan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.BackendBatch
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.steps.{BatchSteps, Steps}

/**
 * Keeps the first rows in an order: of each split, as the end of a scan's native plan, or else of
 * each batch in the backend. Spark's top-N above it picks among those, so the rows that are on the
 * heap all pass.
 */
final case class WarpfoldTopExec(limit: Int, sortOrder: Seq[SortOrder], child: SparkPlan)
    extends ScanStage {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning

  override lazy val metrics: Map[String, SQLMetric] =
    OperatorTask.metrics(sparkContext).filter(_._1.endsWith("putRows"))

  override def isScanned: Boolean = ScanStage.unapply(child).nonEmpty

  override def chain: ScanChain =
    executeQuery(child.asInstanceOf[ScanStage].chain.first(limit, sortOrder, metrics))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    if (isScanned) scanned else ofBatches

  private def ofBatches = {
    val (columns, order, rows) = (output.toList, sortOrder.toList, limit)
    transformed(inputAnywhereIf(isWanted = true)) { (_, batches) =>
      lazy val steps = BatchSteps(columns) {
        val answered = order.map(Steps.answered(_).asInstanceOf[SortOrder])
        _.project(Nil, columns, columns.indices, Some((rows, answered)))
      }
      batches.map {
        case batch: BackendBatch if batch.rows > rows =>
          steps.flatMap(_.inPlaceOf(batch)).getOrElse(batch)
        case other => other
      }
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
