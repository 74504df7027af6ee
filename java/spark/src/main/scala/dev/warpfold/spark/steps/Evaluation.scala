package dev.warpfold.spark.steps

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, AttributeSet, Expression}

import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch, Layout}
import dev.warpfold.spark.runtime.{OperatorTask, Scope}

/**
 * Computes expressions over batches that are in the backend, as one native plan. One that only
 * names a column shares it.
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

  private val plan =
    if (computed.isEmpty || read.isEmpty || !computed.map(_.dataType).forall(Layout.isFlat)) None
    else {
      val (columns, named) = (read.map(input), computed.map(Alias(_, "value")()))
      BatchSteps(columns)(_.project(Seq(named), columns, named.indices, None))
    }

  def isNative: Boolean = computed.isEmpty || plan.nonEmpty

  /** The batch stays open. */
  def natively(batch: BackendBatch): Option[BackendBatch] = Scope { scope =>
    val made = plan.flatMap(_.run(read.map(batch.columns), scope))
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
