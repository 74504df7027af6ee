package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.aggregate.Percentile
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._

import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.Refusal

/** `percentile` and `median`, with Spark's own buffers. */
final private[aggregate] class Percentiles(function: Percentile) {
  private val valueType = function.child.dataType

  def lower(merges: Boolean, isFinal: Boolean): Lowering = {
    val frequency = function.frequencyExpression
    if (!valueType.isInstanceOf[NumericType]) throw Refusal.ofInput(function)
    Refusal.checkTypes(Seq(function.child))
    Refusal.unless(
      frequency.foldable && frequency.eval() == 1L && !function.reverse,
      "a percentile with frequencies or in descending order is not supported")
    val lowering = new Histograms(valueType).lower(merges)(evaluate)
    val sorted = lowering.requests.map(_.copy(refine = _.listSortRows(false, false)))
    if (isFinal) lowering.copy(requests = sorted) else lowering
  }

  /** Takes histograms whose values ascend, with any null last. */
  private def evaluate(histograms: HostColumn): HostColumn = {
    val entries = histograms.children(0)
    val (values, totals) = (new BatchRow(entries.children), entries.children(1).longs)
    val fractions = Fractions.of(function)
    Percentiles.column(fractions, histograms.rows) { group =>
      val (start, stop) = (histograms.offsets(group), histograms.offsets(group + 1))
      val end = if (stop > start && entries.children(0).isNullAt(stop - 1)) stop - 1 else stop
      Loop(end - start - 1)(i => totals(start + i + 1) += totals(start + i))
      def valueAt(rank: Long) = {
        values.moveTo(Percentiles.indexOfRank(totals, start, end, rank))
        values.get(0, valueType)
      }
      fractions.result(if (end == start) 0 else totals(end - 1))(valueAt)(toDouble)
    }
  }

  private def toDouble(value: AnyRef): Double = value match {
    case decimal: Decimal => decimal.toDouble
    case number => number.asInstanceOf[Number].doubleValue
  }
}

private[aggregate] object Percentiles {

  /** Takes the [[Fractions.result]] of each group in turn. */
  def column(fractions: Fractions, groups: Int)(resultOf: Int => Any): HostColumn =
    ColumnBuilder.build(fractions.resultType, groups) { to => group =>
      resultOf(group) match {
        case array: ArrayData => to.putArray(group, array)
        case one: Double => to.putDouble(group, one)
        case _ => to.putNull(group)
      }
    }

  /** Which entry has the value of this rank, given the running totals of their counts. */
  def indexOfRank(totals: Array[Long], start: Int, end: Int, rank: Long): Int = {
    val found = java.util.Arrays.binarySearch(totals, start, end, rank + 1)
    if (found < 0) -found - 1 else found
  }
}
