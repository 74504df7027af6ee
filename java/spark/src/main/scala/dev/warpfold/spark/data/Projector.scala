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
  private val computed = Identity.distinct(bound.filter(shared(_).isEmpty))
  private val builder = new BatchBuilder(computed.map(_.dataType))
  private lazy val writer = RowWriter.generate(computed, builder)
  private val pickers = {
    val places = computed.map(Identity.of).zipWithIndex.toMap
    bound.toIndexedSeq.map(value => shared(value).toLeft(places(Identity.of(value))))
  }

  /**
   * In several batches if the values are too wide for one. An error comes after the rows before it,
   * since a query with a LIMIT may never ask for more.
   *
   * @param onError
   *   if it returns, the row is left out
   */
  def apply(batch: HostBatch, onError: Exception => Unit = throw _): Iterator[HostBatch] = {
    var (start, failure) = (0, Option.empty[Exception])
    def hasMore = {
      failure.foreach(onError)
      start += failure.size
      failure = None
      start < batch.rows
    }
    Iterator.continually(batch).takeWhile(_ => hasMore).map { _ =>
      if (computed.nonEmpty) {
        builder.restart(batch.rows - start)
        try writer.writeUntilFull(new BatchRow(batch.columns.toArray), start, batch.rows)
        catch { case error: Exception => failure = Some(error) }
      }
      val (rows, made) =
        (if (computed.isEmpty) batch.rows else builder.rows, builder.result.columns)
      val columns = pickers.map(_.fold(pick => pick(batch).slice(start, rows), made))
      start += rows
      HostBatch(rows, columns)
    }
  }

  /** For values of a fixed width that the caller knows to be few enough. */
  def whole(batch: HostBatch): HostBatch = {
    if (computed.nonEmpty) {
      builder.restartUnbounded(batch.rows)
      writer.writeUntilFull(new BatchRow(batch.columns.toArray), 0, batch.rows)
    }
    HostBatch(batch.rows, pickers.map(_.fold(_(batch), builder.result.columns)))
  }

  private def shared(expression: Expression): Option[HostBatch => HostColumn] = expression match {
    case BoundReference(ordinal, _, _) => Some(_.columns(ordinal))
    case UnscaledValue(BoundReference(ordinal, decimal, _)) if Layout.of(decimal) == Layout.Longs =>
      Some(_.columns(ordinal).as(LongType))
    case _ => None
  }
}
