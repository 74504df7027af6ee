package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.aggregate.Percentile
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}
import org.apache.spark.sql.types.{DataType, DoubleType}

import dev.warpfold.spark.shim.Quirks

/** The exact percentiles that a call asks for. */
final case class Fractions(values: Seq[Double], resultType: DataType) {

  /** The ranks, from 0, that they lie between among this many values. */
  def ranksAmong(count: Long): Array[Long] =
    positions(count).flatMap(at => Array(Math.floor(at).toLong, Math.ceil(at).toLong))

  /** The call's result, given the value at each of those ranks. */
  def result[T](count: Long)(valueAt: Long => T)(toDouble: T => Double): Any = {
    def percentile(position: Double) = {
      val (low, high) = (valueAt(Math.floor(position).toLong), valueAt(Math.ceil(position).toLong))
      if (low == high) toDouble(low)
      else Quirks.interpolate(toDouble(low), toDouble(high), position)
    }
    if (count == 0 || values.isEmpty) null
    else if (resultType == DoubleType) percentile(positions(count).head)
    else new GenericArrayData(positions(count).map(percentile))
  }

  private val unboxed = values.toArray

  private def positions(count: Long): Array[Double] = unboxed.map((count - 1).toDouble * _)
}

object Fractions {
  def of(function: Percentile): Fractions = function.percentageExpression.eval() match {
    case array: ArrayData => Fractions(array.toDoubleArray().toList, function.dataType)
    case one => Fractions(List(one.asInstanceOf[Double]), function.dataType)
  }
}
