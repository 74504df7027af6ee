package dev.warpfold.spark.window

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.{Distribution, Partitioning}
import org.apache.spark.sql.execution.{SortExec, SparkPlan}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.window.WindowExec
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.exec.{SparkOperator, WarpfoldExec}
import dev.warpfold.spark.runtime.OperatorTask

/** @param sortOrder what it first sorts its input by, which is nothing if that comes in order */
final case class WarpfoldWindowExec(
    windowExpression: Seq[NamedExpression],
    partitionSpec: Seq[Expression],
    orderSpec: Seq[SortOrder],
    sortOrder: Seq[SortOrder],
    child: SparkPlan)
    extends WarpfoldExec {
  private def asSpark(input: SparkPlan) =
    WindowExec(windowExpression, partitionSpec, orderSpec, input)

  private def sorts = sortOrder.nonEmpty

  override def output: Seq[Attribute] = child.output ++ windowExpression.map(_.toAttribute)
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = if (sorts) sortOrder else child.outputOrdering
  override def requiredChildOrdering: Seq[Seq[SortOrder]] =
    if (sorts) Seq(Nil) else asSpark(child).requiredChildOrdering

  override def requiredChildDistribution: Seq[Distribution] =
    asSpark(child).requiredChildDistribution

  override def stringArgs: Iterator[Any] = Iterator(windowExpression, partitionSpec, orderSpec)

  override lazy val metrics: Map[String, SQLMetric] = OperatorTask.metricsOfSpilling(sparkContext)

  /** Throws a `Refusal`, which planning has ruled out by the time that this runs. */
  private[window] def lower(): LoweredWindow =
    new WindowLowering(child.output, partitionSpec, orderSpec, conf.sessionLocalTimeZone)
      .lower(windowExpression, sortOrder)

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val lowered = lower()
    val fallback = SparkOperator(this, child.output) { rows =>
      asSpark(if (sorts) SortExec(sortOrder, global = false, rows) else rows)
    }
    transformed(inputAnywhereIf(lowered.takesBackend)) { (task, batches) =>
      new WindowTask(lowered, fallback, task).run(batches)
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
