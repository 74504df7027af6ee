package dev.warpfold.spark.aggregate

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, ExprId}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike
import org.apache.spark.sql.types.DataType

import dev.warpfold.spark.plan.Links

/**
 * Stands for `percentile` in both stages of an aggregate when both are warpfold's. Its buffer takes
 * 8 bytes for a value that does not repeat, where Spark's takes 28. Spark's own aggregate runs it
 * for a task that outgrows the backend's memory.
 */
final case class PackedPercentile(
    child: Expression,
    fractions: Fractions,
    mutableAggBufferOffset: Int = 0,
    inputAggBufferOffset: Int = 0)
    extends TypedImperativeAggregate[mutable.LongMap[Long]] {
  private type Counts = mutable.LongMap[Long]

  @transient private lazy val keys = new SortKeys(child.dataType)

  override def children: Seq[Expression] = Seq(child)
  override def nullable: Boolean = true
  override def dataType: DataType = fractions.resultType
  override def prettyName: String = "packed_percentile"
  override def stringArgs: Iterator[Any] = Iterator(child) ++ fractions.values

  override def createAggregationBuffer(): Counts = mutable.LongMap.empty

  override def update(counts: Counts, row: InternalRow): Counts = {
    val value = child.eval(row)
    if (value != null) add(counts, keys.of(value), 1)
    counts
  }

  override def merge(counts: Counts, others: Counts): Counts = {
    others.foreachKey(key => add(counts, key, others(key)))
    counts
  }

  override def eval(counts: Counts): Any = PackedValues.of(counts).percentiles(fractions, keys)

  override def serialize(counts: Counts): Array[Byte] = PackedValues.of(counts).toBytes

  override def deserialize(bytes: Array[Byte]): Counts = {
    val counts = createAggregationBuffer()
    PackedValues.foreachIn(bytes)(add(counts, _, _))
    counts
  }

  private def add(counts: Counts, key: Long, count: Long): Unit =
    counts(key) = counts.getOrElse(key, 0L) + count

  override def withNewMutableAggBufferOffset(offset: Int): ImperativeAggregate =
    copy(mutableAggBufferOffset = offset)

  override def withNewInputAggBufferOffset(offset: Int): ImperativeAggregate =
    copy(inputAggBufferOffset = offset)

  override protected def withNewChildrenInternal(children: IndexedSeq[Expression]): Expression =
    copy(child = children.head)
}

private[aggregate] object PackedPercentile {

  /** Changes the percentiles of a final stage, and of our partial stage if that is what feeds it. */
  def inBothStages(last: WarpfoldAggregateExec): WarpfoldAggregateExec = {
    def withPartial(plan: SparkPlan): Option[(Set[ExprId], SparkPlan)] = plan match {
      case exchange: ShuffleExchangeLike =>
        withPartial(exchange.child).map { case (ids, child) =>
          (ids, exchange.withNewChildren(Seq(child)))
        }
      case first: WarpfoldAggregateExec =>
        val ids = candidates(last, Final) & candidates(first, Partial)
        if (ids.isEmpty) None else Some((ids, packed(first, ids, first.child)))
      case _ => None
    }
    withPartial(last.child).fold(last) { case (ids, child) => packed(last, ids, child) }
  }

  private def candidates(stage: WarpfoldAggregateExec, mode: AggregateMode): Set[ExprId] =
    stage.aggregateExpressions.collect {
      case AggregateExpression(function: Percentile, `mode`, _, _, id)
          if SortKeys.supports(function.child.dataType) =>
        id
    }.toSet

  private def packed(stage: WarpfoldAggregateExec, ids: Set[ExprId], child: SparkPlan) = {
    val aggregates = stage.aggregateExpressions.map {
      case call @ AggregateExpression(function: Percentile, _, _, _, id) if ids(id) =>
        call.copy(aggregateFunction = PackedPercentile(function.child, Fractions.of(function)))
      case other => other
    }
    Links.inPlaceOf(stage)(stage.copy(aggregateExpressions = aggregates, child = child))
  }
}
