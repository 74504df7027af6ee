package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.GetStructField
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.types.StructType

import dev.warpfold.{AggregationStage, GroupByAggregation, TieBreak}

/** The value of the row that comes first or last in some order. Its buffers are such a row. */
private[aggregate] object Extremes {

  /** `min_by` and `max_by`, which keep the last of a tie. */
  def by(function: AggregateFunction): Lowering = {
    val pair = pairOf(function, 0, 1)
    val kind = extreme(function.isInstanceOf[MinBy]).inStage(AggregationStage.PARTIAL)
    Lowering(
      Seq(Request(pair, kind, pair.form)),
      Some(results => pair.places.map(GetStructField(results.head, _))))
  }

  /** `min` and `max` of arrays and structs. */
  def ofNested(function: AggregateFunction): Lowering = Lowering(
    Seq(Request(pairOf(function, 0, 0), extreme(function.isInstanceOf[Min]), function.dataType)))

  private def extreme(isLeast: Boolean) =
    if (isLeast) GroupByAggregation.minBy(TieBreak.LAST)
    else GroupByAggregation.maxBy(TieBreak.LAST)

  private def pairOf(function: AggregateFunction, value: Int, order: Int) = {
    val types = function.aggBufferAttributes.map(_.dataType)
    val form = new StructType().add("value", types(value)).add("order", types(order))
    Source.Fields(form, Seq(value, order))
  }
}
