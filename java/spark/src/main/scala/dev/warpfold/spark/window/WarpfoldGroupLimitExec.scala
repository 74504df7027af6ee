package dev.warpfold.spark.window

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.{Distribution, Partitioning}
import org.apache.spark.sql.execution.{SortExec, SparkPlan}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.window.{WindowGroupLimitExec, WindowGroupLimitMode}
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.exec.{SparkOperator, WarpfoldExec}
import dev.warpfold.spark.runtime.OperatorTask

/** Sorts its input, and keeps the rows whose rank in their partition is within the limit. */
final case class WarpfoldGroupLimitExec(
    partitionSpec: Seq[Expression],
    orderSpec: Seq[SortOrder],
    rank: Expression,
    limit: Int,
    mode: WindowGroupLimitMode,
    sortOrder: Seq[SortOrder],
    child: SparkPlan)
    extends WarpfoldExec {
  private def asSpark(input: SparkPlan) =
    WindowGroupLimitExec(partitionSpec, orderSpec, rank, limit, mode, input)

  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = sortOrder

  override def requiredChildDistribution: Seq[Distribution] =
    asSpark(child).requiredChildDistribution

  override def stringArgs: Iterator[Any] = Iterator(partitionSpec, orderSpec, rank, limit, mode)

  override lazy val metrics: Map[String, SQLMetric] = OperatorTask.metricsOfSpilling(sparkContext)

  /** Throws a `Refusal`, which planning has ruled out by the time that this runs. */
  private[window] def lower(): LoweredWindow = {
    val window = WindowSpecDefinition(partitionSpec, orderSpec, UnspecifiedFrame)
    new WindowLowering(child.output, partitionSpec, orderSpec, conf.sessionLocalTimeZone)
      .lower(Seq(Alias(WindowExpression(rank, window), "rank")()), sortOrder)
      .copy(results = child.output.toList, mostRank = Some(limit))
  }

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val lowered = lower()
    val fallback = SparkOperator(this, child.output) { rows =>
      asSpark(SortExec(sortOrder, global = false, rows))
    }
    transformed(inputAnywhereIf(lowered.takesBackend)) { (task, batches) =>
      new WindowTask(lowered, fallback, task).run(batches)
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
