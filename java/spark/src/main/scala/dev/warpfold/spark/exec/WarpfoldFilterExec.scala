package dev.warpfold.spark.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{CollapseCodegenStages, FilterExec, SparkPlan}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.Batch
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.scan.{ScanChain, ScanStage, WarpfoldScanExec}
import dev.warpfold.spark.steps.{BatchSteps, Steps}

/**
 * A filter in the native plan of the scan that is its child, or else in one of its own for each
 * batch in the backend. Spark's filter takes the other batches, and those that raise an error.
 */
final case class WarpfoldFilterExec(condition: Expression, child: SparkPlan) extends ScanStage {
  @transient override lazy val output: Seq[Attribute] = FilterExec(condition, child).output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override lazy val metrics: Map[String, SQLMetric] =
    OperatorTask.metrics(sparkContext).filter(!isScanned || _._1 == "numOutputRows")

  override def isScanned: Boolean = child.isInstanceOf[WarpfoldScanExec]

  override def chain: ScanChain =
    executeQuery(child.asInstanceOf[ScanStage].chain.filter(condition, metrics))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    if (isScanned) scanned else ofBatches

  private def ofBatches = {
    val (columns, test) = (child.output.toList, Steps.answered(condition))
    val inSpark =
      SparkOperator(this, columns)(rows => CollapseCodegenStages()(FilterExec(test, rows)))
    transformed(inputAnywhereIf(isWanted = true)) { (task, batches) =>
      lazy val steps = BatchSteps(columns) { steps =>
        steps.filter(test, columns) +: steps.project(Nil, columns, columns.indices, None)
      }
      def onHeap(batch: Batch): Iterator[Batch] =
        inSpark.run(task.handedBack(batch.onHost(task.batchRows)))
      batches.flatMap { batch =>
        steps.flatMap(_ => batch.inBackend).fold(onHeap(batch)) {
          _.parts(task.memory.partBytes).flatMap { part =>
            task.timed(steps.get.inPlaceOf(part)).fold(onHeap(part))(Iterator.single)
          }
        }
      }
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
