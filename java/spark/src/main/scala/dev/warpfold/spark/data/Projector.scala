package dev.warpfold.spark.data

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.LongType

/**
 * Evaluates deterministic expressions from columns to columns. One that only names a column shares
 * it; the others run as Spark's own generated code.
 */
final class Projector(expressions: Seq[Expression], input: Seq[Attribute]) {
  private val bound = BindReferences.bindReferences(expressions, input).map {
    case Alias(child, _) => child
    case other => other
  }
  private val computed = bound.filter(shared(_).isEmpty).distinct
  private val builder = new BatchBuilder(computed.map(_.dataType))
  private lazy val writer = RowWriter.generate(computed, builder)
  private val pickers = bound.toIndexedSeq.map { expression =>
    shared(expression).toLeft(computed.indexOf(expression))
  }

  def apply(batch: HostBatch): HostBatch = {
    start(batch)
    finish(batch, batch.rows)
  }

  /** The rows before the first that raises an error, and that error. */
  def applyUntilError(batch: HostBatch): (HostBatch, Option[Exception]) =
    try apply(batch) -> None
    catch { case error: Exception => (finish(batch, builder.rows), Some(error)) }

  private def start(batch: HostBatch): Unit = if (computed.nonEmpty) {
    builder.restart(batch.rows)
    writer.writeAll(new BatchRow(batch.columns.toArray), batch.rows)
  }

  private def finish(batch: HostBatch, rows: Int): HostBatch = {
    val made = builder.result.columns
    HostBatch(rows, pickers.map(_.fold(pick => pick(batch).first(rows), made)))
  }

  private def shared(expression: Expression): Option[HostBatch => HostColumn] = expression match {
    case BoundReference(ordinal, _, _) => Some(_.columns(ordinal))
    case UnscaledValue(BoundReference(ordinal, decimal, _)) if Layout.of(decimal) == Layout.Longs =>
      Some(_.columns(ordinal).as(LongType))
    case _ => None
  }
}
