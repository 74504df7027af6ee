package dev.warpfold.spark.steps

import java.util.Arrays

import scala.util.control.NonFatal

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, AttributeSet, Expression}
import org.apache.spark.sql.internal.SQLConf

import dev.warpfold.{CudaException, Table}
import dev.warpfold.query.BatchPlan
import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch, Layout}
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.runtime.{OperatorTask, Scope}

/**
 * Computes expressions over batches that are in the backend, as one native plan. One that only
 * names a column shares it. Whatever stops the plan, be it an error in a row or a lack of memory,
 * is left for Spark's own code to meet.
 */
final class Evaluation(expressions: Seq[Expression], input: Seq[Attribute]) {
  private val values = expressions.toIndexedSeq.map {
    case Alias(value, _) => Steps.answered(value)
    case value => Steps.answered(value)
  }
  private val places = values.map {
    case column: Attribute => Some(input.indexWhere(_.exprId == column.exprId))
    case _ => None
  }
  private val computed = values.filterNot(_.isInstanceOf[Attribute])

  /** Any column will do to tell the rows. */
  private val read = {
    val references = AttributeSet(computed)
    val used = input.indices.filter(at => references.contains(input(at)))
    if (used.isEmpty) input.indices.take(1) else used
  }

  private val plan: Option[BatchPlan] =
    if (computed.isEmpty || read.isEmpty || !computed.map(_.dataType).forall(Layout.isFlat)) None
    else {
      try {
        val (steps, columns) = (new Steps(SQLConf.get), read.map(input))
        val named = computed.map(Alias(_, "value")())
        val nodes = steps.project(Seq(named), columns, named.indices, None)
        Some(new BatchPlan(Nodes.batch(columns.map(_.dataType)), steps.zone, Arrays.asList(nodes: _*)))
      } catch { case _: Refusal => None }
    }

  def isNative: Boolean = computed.isEmpty || plan.nonEmpty

  /** The batch stays open. */
  def natively(batch: BackendBatch): Option[BackendBatch] = Scope { scope =>
    val made = plan.flatMap { plan =>
      try Some(scope.own(plan.run(scope.own(new Table(read.map(batch.columns): _*)))))
      catch { case NonFatal(error) if !error.isInstanceOf[CudaException] => None }
    }
    if (made.isEmpty && computed.nonEmpty) None
    else {
      val results = computed.indices.iterator.map(made.get.getColumn(_))
      // A plan may pass on one of the dictionaries that it reads.
      def ofAny = read.map(batch.longestEntries).max
      Some(
        batch.alike(
          places.map(_.fold(results.next())(batch.table.getColumn)),
          values.map(_.dataType),
          places.map(_.fold(ofAny)(batch.longestEntries))))
    }
  }

  /** In parts that suit the task's memory. Those that are not computed natively go to `onHeap`. */
  def apply(batch: Batch, task: OperatorTask)(
      onHeap: HostBatch => Iterator[HostBatch]): Iterator[Batch] = {
    def inSpark(rows: Batch): Iterator[Batch] = rows.onHost(task.batchRows).flatMap(onHeap)
    if (computed.isEmpty) Iterator.single(batch.select(places.flatten))
    else {
      plan.flatMap(_ => batch.inBackend).fold(inSpark(batch)) {
        _.parts(task.memory.partBytes).flatMap { part =>
          natively(part).fold(inSpark(part)) { result =>
            part.close()
            Iterator.single(result)
          }
        }
      }
    }
  }
}
