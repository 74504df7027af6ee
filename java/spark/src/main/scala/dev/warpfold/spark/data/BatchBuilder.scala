package dev.warpfold.spark.data

import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Gathers rows or small batches into one batch, and then the next in the same arrays. */
final class BatchBuilder(types: Seq[DataType]) {
  private val columns = types.map(new ColumnBuilder(_)).toArray
  private val copiers = columns.map(new VectorCopier(_))
  private val varying = columns.filter(_.layout.width == 0)
  private val fixedWidth = Math.max(columns.map(_.layout.width).sum, 1)
  private var capacity = 0
  private var wanted = 0
  private var count = 0

  def column(index: Int): ColumnBuilder = columns(index)

  def rows: Int = count

  /** Starts a batch that is full at this many rows, or sooner if they are wide. */
  def restart(wantedRows: Int): Unit = {
    columns.foreach(_.clear())
    wanted = Math.min(wantedRows, BatchBuilder.MostBytes / fixedWidth)
    count = 0
  }

  /** A full batch still takes more. */
  def isFull: Boolean = count >= wanted || varying.length > 0 && size >= BatchBuilder.MostBytes

  def isOverfull: Boolean = size >= 2L * BatchBuilder.MostBytes

  private def size: Long = {
    var bytes = count.toLong * fixedWidth
    var i = 0
    while (i < varying.length) {
      bytes += varying(i).size(count)
      i += 1
    }
    bytes
  }

  /** Where to put the next row, which counts once [[endRow]] is called. */
  def startRow(): Int = {
    if (count == capacity) reserve(count + 1)
    count
  }

  def endRow(): Unit = count += 1

  def append(batch: ColumnarBatch): Unit = {
    reserve(count + batch.numRows)
    Loop(columns.length)(i => copiers(i).copy(batch.column(i), batch.numRows, count))
    count += batch.numRows
  }

  def result: HostBatch = HostBatch(count, columns.toIndexedSeq.map(_.result(count)))

  private def reserve(rows: Int): Unit = if (rows > capacity) {
    // Large arrays are dear to the collector, so they grow in few steps, and to no more than fits.
    val ample = if (rows <= wanted) Math.min(8L * rows, wanted + BatchBuilder.Slack) else rows
    capacity = Math.max(ample, rows + BatchBuilder.LeastStep).toInt
    columns.foreach(_.reserve(capacity))
  }
}

object BatchBuilder {
  val MostBytes: Int = 32 << 20

  /** Room for the last of the small batches, which may not fit exactly. */
  private val Slack = 8192L
  private val LeastStep = 64L
}
