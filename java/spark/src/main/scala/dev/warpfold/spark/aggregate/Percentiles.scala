package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.aggregate.Percentile
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}
import org.apache.spark.sql.types._

import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.shim.Quirks

/** `percentile` and `median`. */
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
    val fractions = function.percentageExpression.eval() match {
      case array: ArrayData => array.toDoubleArray()
      case one => Array(one.asInstanceOf[Double])
    }
    def valueAt(index: Int) = {
      values.moveTo(index)
      values.get(0, valueType)
    }
    ColumnBuilder.build(function.dataType, histograms.rows) { to => group =>
      val (start, stop) = (histograms.offsets(group), histograms.offsets(group + 1))
      val end = if (stop > start && entries.children(0).isNullAt(stop - 1)) stop - 1 else stop
      Loop(end - start - 1)(i => totals(start + i + 1) += totals(start + i))
      def ranked(rank: Double) = {
        val found = java.util.Arrays.binarySearch(totals, start, end, rank.toLong + 1)
        valueAt(if (found < 0) -found - 1 else found)
      }
      def percentile(fraction: Double) = {
        val position = (totals(end - 1) - 1).toDouble * fraction
        val (low, high) = (ranked(Math.floor(position)), ranked(Math.ceil(position)))
        if (low == high) toDouble(low)
        else Quirks.interpolate(toDouble(low), toDouble(high), position)
      }
      if (end == start || fractions.isEmpty) to.putNull(group)
      else if (function.dataType == DoubleType) to.putDouble(group, percentile(fractions.head))
      else to.putArray(group, new GenericArrayData(fractions.map(percentile)))
    }
  }

  private def toDouble(value: AnyRef): Double = value match {
    case decimal: Decimal => decimal.toDouble
    case number => number.asInstanceOf[Number].doubleValue
  }
}
