package dev.warpfold.spark.aggregate

import java.lang.Double.{doubleToLongBits, longBitsToDouble}

import org.apache.spark.sql.types._

import dev.warpfold.spark.data.{HostColumn, Layout, Loop}

/** Longs that order as the numbers of one type do, with one NaN above all and one zero. */
final private[aggregate] class SortKeys(numberType: DataType) {
  private val isFloat = numberType == FloatType || numberType == DoubleType

  def of(value: Any): Long = value match {
    case decimal: Decimal =>
      val scale = numberType.asInstanceOf[DecimalType].scale
      decimal.toJavaBigDecimal.movePointRight(scale).longValueExact
    case number: Number => if (isFloat) ofDouble(number.doubleValue) else number.longValue
    case _ => throw new IllegalArgumentException(s"$value is not a number")
  }

  /** A key for each row. That of a null is arbitrary. */
  def ofColumn(column: HostColumn): Array[Long] = {
    val keys = new Array[Long](column.rows)
    column.values match {
      case values: Array[Double] => Loop(keys.length)(i => keys(i) = ofDouble(values(i)))
      case values: Array[Float] => Loop(keys.length)(i => keys(i) = ofDouble(values(i).toDouble))
      case values: Array[Long] => System.arraycopy(values, 0, keys, 0, keys.length)
      case values: Array[Int] => Loop(keys.length)(i => keys(i) = values(i).toLong)
      case values: Array[Short] => Loop(keys.length)(i => keys(i) = values(i).toLong)
      case _ => Loop(keys.length)(i => keys(i) = column.getByte(i).toLong)
    }
    keys
  }

  def toDouble(key: Long): Double = numberType match {
    case decimal: DecimalType => Decimal(key, decimal.precision, decimal.scale).toDouble
    case _ => if (isFloat) longBitsToDouble(flipNegative(key)) else key.toDouble
  }

  private def ofDouble(value: Double): Long = flipNegative(doubleToLongBits(value + 0d))

  private def flipNegative(bits: Long): Long = bits ^ (bits >> 63 >>> 1)
}

private[aggregate] object SortKeys {
  def supports(numberType: DataType): Boolean = Layout.of(numberType) != Layout.Wide
}
