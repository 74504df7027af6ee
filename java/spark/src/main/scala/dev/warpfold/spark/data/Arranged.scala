package dev.warpfold.spark.data

import org.apache.spark.sql.types.DataType

/**
 * One column's rows in another order, to be read in slices. Values of one word are moved to their
 * places at once, which reads memory in order; others are gathered slice by slice.
 */
final class Arranged(dataType: DataType) {
  private val layout = Layout.of(dataType)
  private val isMoved = Seq(Layout.Ints, Layout.Longs, Layout.Doubles).contains(layout)
  private val moved = new ColumnBuilder(dataType)
  private var source: HostColumn = _
  private var order: Array[Int] = _

  /** `places` has each row's place, and `rows` each place's row. */
  def fill(column: HostColumn, places: Array[Int], rows: => Array[Int]): Unit =
    if (!isMoved) {
      source = column
      order = rows
    } else {
      moved.clear()
      moved.reserve(column.rows)
      if (column.hasNull)
        Loop(column.rows)(row => if (column.isNullAt(row)) moved.markNull(places(row)))
      source = moved.result(column.rows)
      layout match {
        case Layout.Ints => Arranged.move(column.ints, column.rows, places, source.ints)
        case Layout.Longs => Arranged.move(column.longs, column.rows, places, source.longs)
        case _ => Arranged.move(column.doubles, column.rows, places, source.doubles)
      }
    }

  def slice(start: Int, count: Int): HostColumn =
    if (!isMoved) Gather(source, order, start, count)
    else {
      val values = layout.newValues(count)
      System.arraycopy(source.values, start, values, 0, count)
      val validity =
        if (source.hasNull) Validity.where(count)(i => !source.isNullAt(start + i)) else null
      HostColumn.flat(dataType, count, values, validity)
    }
}

private object Arranged {
  def move[@specialized(Int, Long, Double) T](
      from: Array[T],
      rows: Int,
      places: Array[Int],
      to: Array[T]): Unit = {
    var row = 0
    while (row < rows) {
      to(places(row)) = from(row)
      row += 1
    }
  }
}
