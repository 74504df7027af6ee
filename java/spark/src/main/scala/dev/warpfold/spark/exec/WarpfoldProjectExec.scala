package dev.warpfold.spark.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.{OutOfMemoryException, WarpfoldException}
import dev.warpfold.spark.data.{HostBatch, Projector}
import dev.warpfold.spark.runtime.OperatorTask

/** A projection whose rounding runs in the backend. Any other expression is Spark's own code. */
final case class WarpfoldProjectExec(projectList: Seq[NamedExpression], child: SparkPlan)
    extends WarpfoldExec
    with PartitioningPreservingUnaryExecNode
    with OrderPreservingUnaryExecNode {
  override def output: Seq[Attribute] = projectList.map(_.toAttribute)
  override def input: Seq[Attribute] = child.output.filter(references.contains)
  override protected def outputExpressions: Seq[NamedExpression] = projectList
  override protected def orderingExpressions: Seq[SortOrder] = child.outputOrdering

  override lazy val metrics: Map[String, SQLMetric] = OperatorTask.metrics(sparkContext) +
    ("sparkRows" -> SQLMetrics.createMetric(sparkContext, "rows handed back to Spark"))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val (expressions, attributes) = (projectList.toList, input.toList)
    val rounds = projectList.flatMap(Rounding.nativeCalls).nonEmpty
    transformed(inputBatches(startsSmall = rounds)) { (task, batches) =>
      val projection = new BatchProjection(expressions, attributes, task)
      batches.flatMap { batch =>
        if (rounds) task.memory.reserve(2 * batch.size, 2 * batch.size)
        task.timed(projection(batch))
      }
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}

/**
 * Rounding a whole column evaluates rows that Spark may have skipped, in a CASE or after a LIMIT.
 * So a batch that raises any error is evaluated again as Spark would, and fails only where it does.
 */
final private class BatchProjection(
    expressions: Seq[Expression],
    input: Seq[Attribute],
    task: OperatorTask) {
  private val native = projection(expressions)
  private lazy val asSpark = new Projector(expressions, input)

  def apply(batch: HostBatch): Iterator[HostBatch] =
    try Iterator.single(native(batch))
    catch {
      case error: WarpfoldException if !error.isInstanceOf[OutOfMemoryException] => throw error
      case _: Exception =>
        task.count("sparkRows", batch.rows.toLong)
        val (rows, error) = asSpark.applyUntilError(batch)
        Iterator.single(rows) ++ error.iterator.map(throw _)
    }

  private def projection(wanted: Seq[Expression]): HostBatch => HostBatch = {
    val calls = wanted.flatMap(Rounding.nativeCalls).distinct
    val results = calls.map(call => AttributeReference("rounded", call.dataType, call.nullable)())
    val substitutes = calls.zip(results).toMap[Expression, Expression]
    val rest = new Projector(wanted.map(_.transformDown(substitutes)), input ++ results)
    if (calls.isEmpty) rest(_)
    else {
      val arguments = projection(calls.map(_.children.head))
      batch => {
        val inputs = arguments(batch)
        val rounded =
          calls.zip(inputs.columns).map { case (call, column) => Rounding(call, column) }
        rest(HostBatch(batch.rows, batch.columns ++ rounded))
      }
    }
  }
}
