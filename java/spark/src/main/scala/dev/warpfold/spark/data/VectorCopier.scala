package dev.warpfold.spark.data

import org.apache.spark.sql.execution.vectorized.WritableColumnVector
import org.apache.spark.sql.types.{BinaryType, Decimal, DecimalType}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray}

/** Appends runs of rows from vectors, Spark's or warpfold's, to one column. */
final private[data] class VectorCopier(to: ColumnBuilder) {
  private val precision = to.dataType match {
    case decimal: DecimalType => decimal.precision
    case _ => 0
  }

  private lazy val dictionary = new DecodedDictionary

  /** Comes before the first copy from a vector of strings. */
  def turnTo(from: ColumnVector): Unit = from match {
    case writable: WritableColumnVector if to.layout == Layout.Strings && writable.hasDictionary =>
      dictionary.turnTo(writable)
    case _ =>
  }

  def copy(from: ColumnVector, start: Int, rows: Int, at: Int): Unit = from match {
    case own: HostColumn => VectorCopier.copyOwn(own, start, rows, to, at)
    case writable: WritableColumnVector if to.layout == Layout.Strings =>
      if (writable.hasDictionary) copyEntries(writable, start, rows, at)
      else copyStrings(from, start, rows, at)
    case writable: WritableColumnVector if isPrimitive && !writable.hasDictionary =>
      copyArray(from, start, rows, at)
      markNulls(from, start, rows, at)
    case writable: WritableColumnVector if isPrimitive && to.layout != Layout.Booleans =>
      copyDecoded(writable, start, rows, at)
    case _ =>
      val values = new ColumnarArray(from, start, rows)
      Loop(rows)(row => to.put(at + row, values, row))
  }

  private def isPrimitive = to.layout.width > 0 && to.layout != Layout.Wide

  /** Spark keeps these in ints. */
  private def isSmallDecimal = precision > 0 && precision <= Decimal.MAX_INT_DIGITS

  private def copyArray(from: ColumnVector, start: Int, rows: Int, at: Int): Unit = {
    def copyFrom(array: AnyRef): Unit = System.arraycopy(array, 0, to.values, at, rows)
    to.layout match {
      case _ if isSmallDecimal =>
        val ints = from.getInts(start, rows)
        val longs = to.values.asInstanceOf[Array[Long]]
        var row = 0
        while (row < rows) {
          longs(at + row) = ints(row).toLong
          row += 1
        }
      case Layout.Booleans =>
        val booleans = from.getBooleans(start, rows)
        Loop(rows)(row => to.putBoolean(at + row, booleans(row)))
      case Layout.Bytes => copyFrom(from.getBytes(start, rows))
      case Layout.Shorts => copyFrom(from.getShorts(start, rows))
      case Layout.Ints => copyFrom(from.getInts(start, rows))
      case Layout.Longs => copyFrom(from.getLongs(start, rows))
      case Layout.Floats => copyFrom(from.getFloats(start, rows))
      case _ => copyFrom(from.getDoubles(start, rows))
    }
  }

  private def markNulls(from: ColumnVector, start: Int, rows: Int, at: Int): Unit =
    if (from.hasNull) {
      var row = 0
      while (row < rows) {
        if (from.isNullAt(start + row)) to.markNull(at + row)
        row += 1
      }
    }

  /** Numbers in a dictionary. A null row's entry is not one to look up. */
  private def copyDecoded(from: WritableColumnVector, start: Int, rows: Int, at: Int): Unit = {
    val (hasNull, layout, isSmall) = (from.hasNull, to.layout, isSmallDecimal)
    var row = start
    while (row < start + rows) {
      val place = at + row - start
      if (hasNull && from.isNullAt(row)) to.markNull(place)
      else if (isSmall) to.putLong(place, from.getInt(row).toLong)
      else if (layout eq Layout.Longs) to.putLong(place, from.getLong(row))
      else if (layout eq Layout.Ints) to.putInt(place, from.getInt(row))
      else if (layout eq Layout.Doubles) to.putDouble(place, from.getDouble(row))
      else if (layout eq Layout.Shorts) to.putShort(place, from.getShort(row))
      else if (layout eq Layout.Bytes) to.putByte(place, from.getByte(row))
      else to.putFloat(place, from.getFloat(row))
      row += 1
    }
  }

  private def copyStrings(from: ColumnVector, start: Int, rows: Int, at: Int): Unit = {
    val hasNull = from.hasNull
    var row = 0
    while (row < rows) {
      if (hasNull && from.isNullAt(start + row)) to.putNull(at + row)
      else copyString(from, start + row, at + row)
      row += 1
    }
  }

  private def copyString(from: ColumnVector, row: Int, place: Int): Unit =
    if (to.dataType eq BinaryType) to.putBinary(place, from.getBinary(row))
    else to.putUTF8String(place, from.getUTF8String(row))

  private def copyEntries(from: WritableColumnVector, start: Int, rows: Int, at: Int): Unit = {
    val hasNull = from.hasNull
    val entries = from.getDictionaryIds.getInts(start, rows)
    val decoded = dictionary
    var row = 0
    while (row < rows) {
      if (hasNull && from.isNullAt(start + row)) to.putNull(at + row)
      else {
        if (!decoded.has(entries(row))) decoded.add(entries(row), from.getBinary(start + row))
        decoded.put(entries(row), to, at + row)
      }
      row += 1
    }
  }
}

private[data] object VectorCopier {
  def copyOwn(from: HostColumn, start: Int, rows: Int, to: ColumnBuilder, at: Int): Unit = {
    if (from.hasNull) Loop(rows)(row => if (from.isNullAt(start + row)) to.markNull(at + row))
    if (from.layout.hasOffsets) {
      val (offsets, first, place) = (to.offsets, from.offsets(start), to.offsets(at))
      val length = from.offsets(start + rows) - first
      if (from.layout == Layout.Strings) {
        System.arraycopy(from.values, first, to.reserveBytes(place.toLong + length), place, length)
      } else {
        to.children(0).reserve(Math.addExact(place, length))
        copyOwn(from.children(0), first, length, to.children(0), place)
      }
      var row = 1
      while (row <= rows) {
        offsets(at + row) = place + from.offsets(start + row) - first
        row += 1
      }
    } else if (from.layout == Layout.Structs) {
      Loop(to.children.length)(i => copyOwn(from.children(i), start, rows, to.children(i), at))
    } else {
      val elements = if (from.layout == Layout.Wide) 2 else 1
      System.arraycopy(from.values, elements * start, to.values, elements * at, elements * rows)
    }
  }
}
