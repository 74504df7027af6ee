package dev.warpfold.spark.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.plan.RoundingCalls
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.scan.{ScanChain, ScanStage}
import dev.warpfold.spark.steps.{Evaluation, Steps}

/**
 * A projection in the native plan of the scan below it, or in one of its own for batches that are
 * in the backend. Of those on the heap, only the rounding is native, and the rest is Spark's code.
 */
final case class WarpfoldProjectExec(projectList: Seq[NamedExpression], child: SparkPlan)
    extends ScanStage
    with PartitioningPreservingUnaryExecNode
    with OrderPreservingUnaryExecNode {
  override def output: Seq[Attribute] = projectList.map(_.toAttribute)
  override def input: Seq[Attribute] = child.output.filter(references.contains)
  override protected def outputExpressions: Seq[NamedExpression] = projectList
  override protected def orderingExpressions: Seq[SortOrder] = child.outputOrdering

  override lazy val metrics: Map[String, SQLMetric] = OperatorTask.metrics(sparkContext)

  private def followsScan = ScanStage.unapply(child).nonEmpty

  @transient private lazy val objection = projectList.flatMap(new Steps(conf).objection).headOption

  /** Whether the library has all of its expressions. */
  def isNative: Boolean = objection.isEmpty

  override def isScanned: Boolean = followsScan && isNative

  override def chain: ScanChain =
    executeQuery(child.asInstanceOf[ScanStage].chain.project(projectList, metrics))

  override def simpleString(maxFields: Int): String = super.simpleString(maxFields) +
    (if (followsScan) objection.fold("")(", in Spark's code because " + _) else "")

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    if (isScanned) scanned else projected

  private def projected: RDD[ColumnarBatch] = {
    val (expressions, attributes) = (projectList.toList, input.toList)
    val rounds = projectList.flatMap(RoundingCalls.nativeCalls).nonEmpty
    val made = projectList.filterNot(_.isInstanceOf[Attribute])
    val width = made.map(value => Layout.leastWidth(value.dataType)).sum
    transformed(inputAnywhereIf(isNative, startsSmall = rounds, width)) { (task, batches) =>
      lazy val evaluation = new Evaluation(expressions, attributes)
      val projection = new BatchProjection(expressions, attributes, task)
      batches.flatMap(batch => task.timedEach(task.timed(evaluation(batch, task)(projection(_)))))
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
