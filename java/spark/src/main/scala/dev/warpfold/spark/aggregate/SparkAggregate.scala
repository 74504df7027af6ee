package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.{Attribute, NamedExpression}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec

import dev.warpfold.spark.data.HostBatch
import dev.warpfold.spark.exec.SparkOperator

/** Spark's own aggregate, to go on with a stage that has outgrown the backend's memory. */
final private[aggregate] class SparkAggregate private (
    toBuffers: Option[SparkOperator],
    merge: Option[SparkOperator])
    extends Serializable {

  /**
   * @param groups
   *   the keys and buffers that were made of the rows so far
   * @param rest
   *   the input that came after those rows
   */
  def run(groups: Iterator[HostBatch], rest: Iterator[HostBatch]): Iterator[HostBatch] = {
    val buffers = groups ++ toBuffers.fold(rest)(_.run(rest))
    merge.fold(buffers)(_.run(buffers))
  }
}

private[aggregate] object SparkAggregate {
  def apply(ours: WarpfoldAggregateExec): SparkAggregate = {
    import ours.{aggregateExpressions => aggregates, groupingExpressions => keys, input}
    def buffersOf(some: Seq[AggregateExpression]) =
      keys ++ some.flatMap(_.aggregateFunction.inputAggBufferAttributes)
    val (buffers, merged) = (buffersOf(aggregates), buffersOf(aggregates.filter(Lowering.isMerge)))
    def operator(from: Seq[Attribute], firstBuffer: Int, results: Seq[NamedExpression])(
        change: AggregateExpression => AggregateExpression) = SparkOperator(ours, from) {
      rows: SparkPlan =>
        val (calls, attributes) = (aggregates.map(change), ours.aggregateAttributes)
        ObjectHashAggregateExec(
          None,
          false,
          None,
          keys,
          calls,
          attributes,
          firstBuffer,
          results,
          rows)
    }

    def toBuffers = operator(input, input.size - merged.size + keys.size, buffers) { aggregate =>
      aggregate.copy(mode = if (Lowering.isMerge(aggregate)) PartialMerge else Partial)
    }
    val isFinal = aggregates.exists(Lowering.isFinal)
    def merge = operator(buffers, keys.size, if (isFinal) ours.resultExpressions else buffers) {
      _.copy(mode = if (isFinal) Final else PartialMerge, filter = None)
    }
    val takesBuffers = aggregates.forall(Lowering.isMerge) && input.size == buffers.size &&
      input.map(_.exprId).startsWith(keys.map(_.exprId))
    new SparkAggregate(
      if (takesBuffers) None else Some(toBuffers),
      if (ours.isPartial) None else Some(merge))
  }
}
