package dev.warpfold.spark.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{
  Attribute,
  AttributeSet,
  BindReferences,
  SortOrder
}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{CodegenSupport, SparkPlan, UnaryExecNode}
import org.apache.spark.sql.types.DataType

import dev.warpfold.spark.data.{BatchBuilder, ColumnBuilder, RowWriter}

/**
 * Makes columns at the end of Spark's generated loop, so that no row is ever built. That loop can
 * only give rows, so this gives [[BatchSignal]]s, and only a [[BackendExec]] may be its parent.
 *
 * @param ordinals
 *   the child's columns that the parent reads
 */
final case class WarpfoldRowsToColumnsExec(ordinals: Seq[Int], child: SparkPlan)
    extends UnaryExecNode
    with CodegenSupport {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override def stringArgs: Iterator[Any] = Iterator.empty

  private def converted = ordinals.map(child.output)
  private def signals = new SignalFactory(converted.map(_.dataType).toList)

  override protected def doExecute(): RDD[InternalRow] = {
    val (factory, columns) =
      (signals, BindReferences.bindReferences(converted, child.output).toList)
    child.execute().mapPartitions { rows =>
      val signal = factory.create()
      val writer = RowWriter.generate(columns, signal.builder)
      def fillsBatch() = {
        while (!signal.builder.isFull && rows.hasNext) writer.write(rows.next())
        signal.builder.isFull
      }
      Iterator.single(signal) ++ Iterator.continually(signal).takeWhile(_ => fillsBatch())
    }
  }

  override def usedInputs: AttributeSet = inputSet
  override def needCopyResult: Boolean = false
  override def inputRDDs(): Seq[RDD[InternalRow]] = child.asInstanceOf[CodegenSupport].inputRDDs()

  private var signalTerm: String = _

  override protected def doProduce(ctx: CodegenContext): String = {
    val factory = ctx.addReferenceObj("signals", signals)
    signalTerm = ctx.addMutableState(
      classOf[BatchSignal].getName,
      "signal",
      name => s"$name = $factory.create();",
      forceInline = true)
    val hasStarted = ctx.addMutableState("boolean", "hasStarted")
    s"""
      |if (!$hasStarted) {
      |  $hasStarted = true;
      |  append($signalTerm);
      |  return;
      |}
      |${child.asInstanceOf[CodegenSupport].produce(ctx, this)}
      |""".stripMargin
  }

  override def doConsume(ctx: CodegenContext, input: Seq[ExprCode], row: ExprCode): String = {
    val place = ctx.freshName("place")
    val puts = ordinals.zipWithIndex.map { case (ordinal, index) =>
      val column = ctx.addMutableState(
        classOf[ColumnBuilder].getName,
        "column",
        name => s"$name = $signalTerm.builder().column($index);",
        forceInline = true)
      RowWriter.putCode(column, place, input(ordinal), child.output(ordinal).dataType)
    }
    s"""
      |int $place = $signalTerm.startRow();
      |${puts.mkString("\n")}
      |if ($signalTerm.endRow()) append($signalTerm);
      |""".stripMargin
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}

final class SignalFactory(types: Seq[DataType]) extends Serializable {
  def create(): BatchSignal = new BatchSignal(new BatchBuilder(types))
}
