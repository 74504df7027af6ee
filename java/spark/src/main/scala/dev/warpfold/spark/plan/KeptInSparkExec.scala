package dev.warpfold.spark.plan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, SortOrder}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{CodegenSupport, SparkPlan, UnaryExecNode}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Shows in a plan why warpfold left the operator below it to Spark. It does no work. */
final case class KeptInSparkExec(reason: String, child: SparkPlan)
    extends UnaryExecNode
    with CodegenSupport {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override def simpleString(maxFields: Int): String = s"$nodeName because $reason"

  override def verboseStringWithOperatorId(): String = s"$formattedNodeName\nReason: $reason\n"

  override protected def doExecute(): RDD[InternalRow] = child.execute()

  override def supportsColumnar: Boolean = child.supportsColumnar
  override def vectorTypes: Option[Seq[String]] = child.vectorTypes
  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = child.executeColumnar()

  override def supportCodegen: Boolean = child match {
    case generated: CodegenSupport => generated.supportCodegen
    case _ => false
  }

  override def usedInputs: AttributeSet = AttributeSet.empty

  override def inputRDDs(): Seq[RDD[InternalRow]] = child.asInstanceOf[CodegenSupport].inputRDDs()

  override protected def doProduce(ctx: CodegenContext): String =
    child.asInstanceOf[CodegenSupport].produce(ctx, this)

  override def doConsume(ctx: CodegenContext, input: Seq[ExprCode], row: ExprCode): String =
    consume(ctx, input)

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}

object KeptInSparkExec {

  /** The replacement, unless making it throws a [[Refusal]]. */
  def unless(original: SparkPlan)(replace: => SparkPlan): SparkPlan = Links.inPlaceOf(original) {
    try replace
    catch { case Refusal(reason) => KeptInSparkExec(reason, original) }
  }
}
