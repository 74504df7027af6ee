package dev.warpfold.spark.data

import java.util.Arrays

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.types.UTF8String

/**
 * The reusable arrays of a column. The caller reserves rows and then puts each one, in ascending
 * order. Generated code calls `put` and the name of a type, as Spark's getters are named.
 */
final class ColumnBuilder(val dataType: DataType) {
  val layout: Layout = Layout.of(dataType)
  private[data] val children = Layout.childTypes(dataType).map(new ColumnBuilder(_)).toArray
  private[data] var values = layout.newValues(0)
  private[data] var offsets = if (layout.hasOffsets) new Array[Int](1) else null
  private var validity: Array[Byte] = _
  private var capacity = 0
  private val (precision, scale) = dataType match {
    case decimal: DecimalType => (decimal.precision, decimal.scale)
    case _ => (0, 0)
  }

  def reserve(rows: Int): Unit = if (rows > capacity) {
    val before = capacity
    capacity = ColumnBuilder.grown(capacity, rows)
    if (layout.width > 0) {
      val old = values
      values = layout.newValues(capacity)
      System.arraycopy(old, 0, values, 0, java.lang.reflect.Array.getLength(old))
    }
    if (offsets != null) offsets = Arrays.copyOf(offsets, capacity + 1)
    if (validity != null) {
      validity = Arrays.copyOf(validity, Validity.bytes(capacity))
      Arrays.fill(validity, Validity.bytes(before), validity.length, -1.toByte)
    }
    if (layout == Layout.Structs) children.foreach(_.reserve(rows))
  }

  /** Makes room for a string's bytes to end here. */
  private[data] def reserveBytes(end: Long): Array[Byte] = {
    val bytes = values.asInstanceOf[Array[Byte]]
    if (end > bytes.length) values = Arrays.copyOf(bytes, ColumnBuilder.grown(bytes.length, end))
    values.asInstanceOf[Array[Byte]]
  }

  def clear(): Unit = {
    validity = null
    children.foreach(_.clear())
  }

  /** Of the arrays whose size does not follow from the rows reserved. */
  private[data] def grownBytes: Long = layout match {
    case Layout.Strings => values.asInstanceOf[Array[Byte]].length.toLong
    case Layout.Lists =>
      children(0).capacity.toLong * Layout.leastWidth(children(0).dataType) + children(0).grownBytes
    case _ => children.iterator.map(_.grownBytes).sum
  }

  /** Lets go of those arrays. It must be clear. */
  private[data] def shrink(): Unit = layout match {
    case Layout.Strings => values = layout.newValues(0)
    case Layout.Lists => children(0) = new ColumnBuilder(children(0).dataType)
    case _ => children.foreach(_.shrink())
  }

  /** Shares the arrays, so it is good until the next [[clear]]. */
  def result(rows: Int): HostColumn = {
    val childRows = if (layout == Layout.Lists) offsets(rows) else rows
    new HostColumn(dataType, rows, values, offsets, validity, children.map(_.result(childRows)))
  }

  /** The bytes of the first rows. */
  def size(rows: Int): Long =
    if (layout.width > 0) rows.toLong * layout.width
    else if (layout eq Layout.Strings) 4L * rows + offsets(rows)
    else if (layout eq Layout.Lists) 4L * rows + children(0).size(offsets(rows))
    else children.iterator.map(_.size(rows)).sum

  private[data] def markNull(row: Int): Unit = {
    if (validity == null) validity = Validity.allSet(capacity)
    Validity.clear(validity, row)
  }

  def putNull(row: Int): Unit = {
    markNull(row)
    if (offsets != null) offsets(row + 1) = offsets(row)
    else if (layout eq Layout.Structs) children.foreach(_.putNull(row))
  }

  def putBoolean(row: Int, value: Boolean): Unit = putByte(row, if (value) 1 else 0)
  def putByte(row: Int, value: Byte): Unit = values.asInstanceOf[Array[Byte]](row) = value
  def putShort(row: Int, value: Short): Unit = values.asInstanceOf[Array[Short]](row) = value
  def putInt(row: Int, value: Int): Unit = values.asInstanceOf[Array[Int]](row) = value
  def putLong(row: Int, value: Long): Unit = values.asInstanceOf[Array[Long]](row) = value
  def putFloat(row: Int, value: Float): Unit = values.asInstanceOf[Array[Float]](row) = value
  def putDouble(row: Int, value: Double): Unit = values.asInstanceOf[Array[Double]](row) = value

  /** Takes a number that fits, for a long or any decimal. */
  def putInt128(row: Int, low: Long, high: Long): Unit =
    if (layout eq Layout.Longs) putLong(row, low)
    else if (layout eq Layout.Ints) putInt(row, low.toInt)
    else {
      putLong(2 * row, low)
      putLong(2 * row + 1, high)
    }

  /** One that does not fit is null, as in Spark's rows. */
  def putDecimal(row: Int, value: Decimal): Unit =
    if (!value.changePrecision(precision, scale)) putNull(row)
    else if (layout eq Layout.Longs) putLong(row, value.toUnscaledLong)
    else putWide(row, value.toJavaBigDecimal)

  private def putWide(row: Int, value: java.math.BigDecimal): Unit =
    if (value.precision <= Decimal.MAX_LONG_DIGITS) {
      // Unlike asking for the unscaled value, this makes no BigInteger.
      val unscaled = value.scaleByPowerOfTen(scale).longValue
      putInt128(row, unscaled, unscaled >> 63)
    } else {
      val unscaled = value.unscaledValue
      putInt128(row, unscaled.longValue, unscaled.shiftRight(64).longValue)
    }

  def putUTF8String(row: Int, value: UTF8String): Unit =
    putBytes(row, value.getBaseObject, value.getBaseOffset, value.numBytes)

  def putBinary(row: Int, value: Array[Byte]): Unit =
    putBytes(row, value, Platform.BYTE_ARRAY_OFFSET, value.length)

  def putBytes(row: Int, base: AnyRef, address: Long, length: Int): Unit = {
    val start = offsets(row)
    val bytes = reserveBytes(start.toLong + length)
    base match {
      case array: Array[Byte] =>
        System.arraycopy(array, (address - Platform.BYTE_ARRAY_OFFSET).toInt, bytes, start, length)
      case _ =>
        Platform.copyMemory(base, address, bytes, Platform.BYTE_ARRAY_OFFSET.toLong + start, length)
    }
    offsets(row + 1) = start + length
  }

  def putArray(row: Int, value: ArrayData): Unit = {
    val (start, elements) = (offsets(row), children(0))
    offsets(row + 1) = Math.addExact(start, value.numElements())
    elements.reserve(offsets(row + 1))
    Loop(value.numElements())(i => elements.put(start + i, value, i))
  }

  def putStruct(row: Int, value: InternalRow): Unit =
    Loop(children.length)(i => children(i).put(row, value, i))

  /** For the parts of nested values, which no code is generated for. */
  def put(row: Int, from: SpecializedGetters, ordinal: Int): Unit =
    if (from.isNullAt(ordinal)) putNull(row)
    else if (precision > 0) putDecimal(row, from.getDecimal(ordinal, precision, scale))
    else {
      layout match {
        case Layout.Longs | Layout.Wide => putLong(row, from.getLong(ordinal))
        case Layout.Doubles => putDouble(row, from.getDouble(ordinal))
        case Layout.Ints => putInt(row, from.getInt(ordinal))
        case Layout.Strings if dataType == BinaryType => putBinary(row, from.getBinary(ordinal))
        case Layout.Strings => putUTF8String(row, from.getUTF8String(ordinal))
        case Layout.Floats => putFloat(row, from.getFloat(ordinal))
        case Layout.Shorts => putShort(row, from.getShort(ordinal))
        case Layout.Bytes => putByte(row, from.getByte(ordinal))
        case Layout.Booleans => putBoolean(row, from.getBoolean(ordinal))
        case Layout.Lists => putArray(row, from.getArray(ordinal))
        case Layout.Structs => putStruct(row, from.getStruct(ordinal, children.length))
      }
    }
}

object ColumnBuilder {
  private val MostElements = Int.MaxValue - 16

  private def grown(capacity: Int, needed: Long): Int = {
    if (needed > MostElements) {
      throw new IllegalStateException(
        s"a batch's column needs $needed elements; lower spark.warpfold.batchRows")
    }
    Math.min(Math.max(2L * capacity, needed), MostElements.toLong).toInt
  }

  /** A column of its own, each of whose rows `put` fills. */
  def build(dataType: DataType, rows: Int)(put: ColumnBuilder => Int => Unit): HostColumn = {
    val builder = new ColumnBuilder(dataType)
    builder.reserve(rows)
    Loop(rows)(put(builder))
    builder.result(rows)
  }
}
