package dev.warpfold.spark.data

import java.math.{BigDecimal => JavaDecimal}

import org.apache.spark.sql.types.{DataType, Decimal}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray, ColumnarMap}
import org.apache.spark.unsafe.types.UTF8String

import dev.warpfold.{ColumnArrays, ColumnView, ColumnVector => BackendColumn}

/**
 * A column on the Java heap that Spark reads as one of its own, and that the backend copies in one
 * piece. The arrays are as in [[ColumnArrays]].
 */
final class HostColumn(
    sparkType: DataType,
    val rows: Int,
    val values: AnyRef,
    val offsets: Array[Int],
    val validity: Array[Byte],
    val children: Array[HostColumn])
    extends ColumnVector(sparkType) {
  val layout: Layout = Layout.of(sparkType)

  def bytes: Array[Byte] = values.asInstanceOf[Array[Byte]]
  def ints: Array[Int] = values.asInstanceOf[Array[Int]]
  def longs: Array[Long] = values.asInstanceOf[Array[Long]]
  def doubles: Array[Double] = values.asInstanceOf[Array[Double]]

  /** The bytes of [[values]] that the rows use. */
  def valueBytes: Long = if (layout == Layout.Strings) offsets(rows) else rows.toLong * layout.width

  def size: Long = sizeOf(0, rows)

  /** The bytes of the rows from `start` until `end`. */
  def sizeOf(start: Int, end: Int): Long = layout match {
    case Layout.Strings => 4L * (end - start) + offsets(end) - offsets(start)
    case Layout.Lists => 4L * (end - start) + children(0).sizeOf(offsets(start), offsets(end))
    case Layout.Structs => children.iterator.map(_.sizeOf(start, end)).sum
    case fixed => fixed.width.toLong * (end - start)
  }

  /** The bytes of the largest row. */
  def widest: Long = {
    var most = layout.width.toLong
    if (most == 0) Loop(rows)(row => most = Math.max(most, sizeOf(row, row + 1)))
    most
  }

  /** The same values as a type with the same layout. */
  def as(other: DataType): HostColumn =
    new HostColumn(other, rows, values, offsets, validity, children)

  def withValidity(bits: Array[Byte]): HostColumn =
    new HostColumn(dataType, rows, values, offsets, bits, children)

  /** Shares the arrays if it starts at the first row. */
  def slice(start: Int, count: Int): HostColumn =
    if (start == 0) first(count)
    else {
      val copy = new ColumnBuilder(dataType)
      copy.reserve(count)
      VectorCopier.copyOwn(this, start, count, copy, 0)
      copy.result(count)
    }

  private def first(count: Int): HostColumn =
    if (count == rows) this
    else {
      val childRows = if (layout == Layout.Lists) offsets(count) else count
      new HostColumn(dataType, count, values, offsets, validity, children.map(_.first(childRows)))
    }

  /** The values at these rows, and null for a negative one. */
  def gather(at: Array[Int]): HostColumn = {
    val from = new BatchRow(Array(this))
    ColumnBuilder.build(dataType, at.length) { to => row =>
      from.moveTo(at(row))
      if (at(row) < 0) to.putNull(row) else to.put(row, from, 0)
    }
  }

  /** A struct's field, with a null wherever the struct is null. */
  def field(index: Int): HostColumn =
    children(index).withValidity(Validity.both(rows, validity, children(index).validity))

  def upload(): BackendColumn = toArrays.copyToDevice()

  private def toArrays: ColumnArrays = layout match {
    case Layout.Strings => ColumnArrays.ofStrings(rows, bytes, offsets, validity)
    case Layout.Lists => ColumnArrays.ofLists(rows, children(0).toArrays, offsets, validity)
    case Layout.Structs =>
      ColumnArrays.ofStructs(rows, validity, children.toList.map(_.toArrays): _*)
    case _ => ColumnArrays.ofValues(Layout.backendType(dataType), rows, values, validity)
  }

  override def close(): Unit = ()
  override def hasNull: Boolean = validity != null
  override def numNulls: Int = if (hasNull) (0 until rows).count(isNullAt) else 0
  override def isNullAt(row: Int): Boolean = Validity.isNull(validity, row)
  override def getBoolean(row: Int): Boolean = bytes(row) != 0
  override def getByte(row: Int): Byte = bytes(row)
  override def getShort(row: Int): Short = values.asInstanceOf[Array[Short]](row)
  override def getInt(row: Int): Int = ints(row)
  override def getLong(row: Int): Long = longs(row)
  override def getFloat(row: Int): Float = values.asInstanceOf[Array[Float]](row)
  override def getDouble(row: Int): Double = doubles(row)
  override def getChild(ordinal: Int): ColumnVector = children(ordinal)
  override def getMap(row: Int): ColumnarMap = throw new UnsupportedOperationException("map")

  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (isNullAt(row)) null
    else if (layout eq Layout.Longs) Decimal.createUnsafe(longs(row), precision, scale)
    else {
      val low = longs(2 * row)
      val high = longs(2 * row + 1)
      // Spark's own wide decimals are BigDecimals, and some of its code counts on that.
      val value =
        if (Int128.fitsLong(low, high)) JavaDecimal.valueOf(low, scale)
        else new JavaDecimal(Int128.toBigInteger(low, high), scale)
      Decimal(value, precision, scale)
    }

  override def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null else UTF8String.fromBytes(bytes, offsets(row), lengthAt(row))

  override def getBinary(row: Int): Array[Byte] =
    if (isNullAt(row)) null else java.util.Arrays.copyOfRange(bytes, offsets(row), offsets(row + 1))

  override def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null else new ColumnarArray(children(0), offsets(row), lengthAt(row))

  def lengthAt(row: Int): Int = offsets(row + 1) - offsets(row)
}

object HostColumn {
  def flat(dataType: DataType, rows: Int, values: AnyRef, validity: Array[Byte]): HostColumn =
    new HostColumn(dataType, rows, values, null, validity, Array.empty)

  def struct(dataType: DataType, validity: Array[Byte], fields: HostColumn*): HostColumn =
    new HostColumn(dataType, fields.head.rows, null, null, validity, fields.toArray)

  def download(column: ColumnView, dataType: DataType): HostColumn =
    ofArrays(ColumnArrays.copyOf(column), dataType)

  def ofArrays(arrays: ColumnArrays, dataType: DataType): HostColumn = {
    val expected = Layout.backendType(dataType)
    if (arrays.getType != expected && !Layout.timeType(dataType).contains(arrays.getType)) {
      throw new IllegalStateException(s"the backend gave ${arrays.getType} in place of $expected")
    }
    val children = Layout.childTypes(dataType).zipWithIndex.map { case (childType, index) =>
      ofArrays(arrays.getChildren.get(index), childType)
    }
    import arrays._
    new HostColumn(dataType, getRowCount, getValues, getOffsets, getValidity, children.toArray)
  }
}
