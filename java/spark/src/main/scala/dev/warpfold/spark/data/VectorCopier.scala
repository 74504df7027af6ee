package dev.warpfold.spark.data

import org.apache.spark.sql.execution.vectorized.WritableColumnVector
import org.apache.spark.sql.types.{BinaryType, Decimal, DecimalType}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray}

/** Appends whole vectors, Spark's or warpfold's, to one column. */
final private[data] class VectorCopier(to: ColumnBuilder) {
  private val precision = to.dataType match {
    case decimal: DecimalType => decimal.precision
    case _ => 0
  }

  private lazy val dictionary = new DecodedDictionary

  def copy(from: ColumnVector, rows: Int, at: Int): Unit = from match {
    case own: HostColumn => VectorCopier.copyOwn(own, rows, to, at)
    case writable: WritableColumnVector if to.layout == Layout.Strings =>
      if (writable.hasDictionary) copyEntries(writable, rows, at) else copyStrings(from, rows, at)
    case writable: WritableColumnVector if isPrimitive && !writable.hasDictionary =>
      copyArray(from, rows, at)
      markNulls(from, rows, at)
    case writable: WritableColumnVector if isPrimitive && to.layout.width >= Integer.BYTES =>
      copyDecoded(writable, rows, at)
    case _ =>
      val values = new ColumnarArray(from, 0, rows)
      Loop(rows)(row => to.put(at + row, values, row))
  }

  private def isPrimitive = to.layout.width > 0 && to.layout != Layout.Wide

  /** Spark keeps these in ints. */
  private def isSmallDecimal = precision > 0 && precision <= Decimal.MAX_INT_DIGITS

  private def copyArray(from: ColumnVector, rows: Int, at: Int): Unit = {
    def copyFrom(array: AnyRef): Unit = System.arraycopy(array, 0, to.values, at, rows)
    to.layout match {
      case _ if isSmallDecimal =>
        val ints = from.getInts(0, rows)
        val longs = to.values.asInstanceOf[Array[Long]]
        var row = 0
        while (row < rows) {
          longs(at + row) = ints(row).toLong
          row += 1
        }
      case Layout.Booleans =>
        val booleans = from.getBooleans(0, rows)
        Loop(rows)(row => to.putBoolean(at + row, booleans(row)))
      case Layout.Bytes => copyFrom(from.getBytes(0, rows))
      case Layout.Shorts => copyFrom(from.getShorts(0, rows))
      case Layout.Ints => copyFrom(from.getInts(0, rows))
      case Layout.Longs => copyFrom(from.getLongs(0, rows))
      case Layout.Floats => copyFrom(from.getFloats(0, rows))
      case _ => copyFrom(from.getDoubles(0, rows))
    }
  }

  private def markNulls(from: ColumnVector, rows: Int, at: Int): Unit = if (from.hasNull) {
    var row = 0
    while (row < rows) {
      if (from.isNullAt(row)) to.markNull(at + row)
      row += 1
    }
  }

  /** Numbers in a dictionary. A null row's entry is not one to look up. */
  private def copyDecoded(from: WritableColumnVector, rows: Int, at: Int): Unit = {
    val (hasNull, layout, isSmall) = (from.hasNull, to.layout, isSmallDecimal)
    var row = 0
    while (row < rows) {
      if (hasNull && from.isNullAt(row)) to.markNull(at + row)
      else if (isSmall) to.putLong(at + row, from.getInt(row).toLong)
      else if (layout eq Layout.Longs) to.putLong(at + row, from.getLong(row))
      else if (layout eq Layout.Ints) to.putInt(at + row, from.getInt(row))
      else if (layout eq Layout.Doubles) to.putDouble(at + row, from.getDouble(row))
      else to.putFloat(at + row, from.getFloat(row))
      row += 1
    }
  }

  private def copyStrings(from: ColumnVector, rows: Int, at: Int): Unit = {
    val hasNull = from.hasNull
    var row = 0
    while (row < rows) {
      if (hasNull && from.isNullAt(row)) to.putNull(at + row) else copyString(from, row, at + row)
      row += 1
    }
  }

  private def copyString(from: ColumnVector, row: Int, place: Int): Unit =
    if (to.dataType eq BinaryType) to.putBinary(place, from.getBinary(row))
    else to.putUTF8String(place, from.getUTF8String(row))

  private def copyEntries(from: WritableColumnVector, rows: Int, at: Int): Unit = {
    val hasNull = from.hasNull
    val entries = from.getDictionaryIds.getInts(0, rows)
    val decoded = dictionary
    decoded.turnTo(from)
    var row = 0
    while (row < rows) {
      if (hasNull && from.isNullAt(row)) to.putNull(at + row)
      else {
        if (!decoded.has(entries(row))) decoded.add(entries(row), from.getBinary(row))
        decoded.put(entries(row), to, at + row)
      }
      row += 1
    }
  }
}

private object VectorCopier {
  private def copyOwn(from: HostColumn, rows: Int, to: ColumnBuilder, at: Int): Unit = {
    if (from.hasNull) Loop(rows)(row => if (from.isNullAt(row)) to.markNull(at + row))
    if (from.layout.hasOffsets) {
      val (offsets, start, length) = (to.offsets, to.offsets(at), from.offsets(rows))
      if (from.layout == Layout.Strings) {
        System.arraycopy(from.values, 0, to.reserveBytes(start.toLong + length), start, length)
      } else {
        to.children(0).reserve(Math.addExact(start, length))
        copyOwn(from.children(0), length, to.children(0), start)
      }
      var row = 1
      while (row <= rows) {
        offsets(at + row) = start + from.offsets(row)
        row += 1
      }
    } else if (from.layout == Layout.Structs) {
      Loop(to.children.length)(i => copyOwn(from.children(i), rows, to.children(i), at))
    } else {
      val elements = if (from.layout == Layout.Wide) 2 else 1
      System.arraycopy(from.values, 0, to.values, elements * at, elements * rows)
    }
  }
}
