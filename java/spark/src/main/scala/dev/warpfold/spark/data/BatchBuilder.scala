package dev.warpfold.spark.data

import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.runtime.Container

/** Gathers rows or small batches into one batch, and then the next in the same arrays. */
final class BatchBuilder(types: Seq[DataType]) {
  val mostBytes: Int = Container.batchBytes
  private val columns = types.map(new ColumnBuilder(_)).toArray
  private val copiers = columns.map(new VectorCopier(_))
  private val varying = columns.filter(_.layout.width == 0)
  private val (varyingPlaces, fixedPlaces) = columns.indices.partition(columns(_).layout.width == 0)
  private val fixedWidth = Math.max(columns.map(_.layout.width).sum, 1)
  private val mostRows = BatchBuilder.rowsOf(types.map(Layout.leastWidth).sum)
  private var capacity = 0
  private var wanted = 0
  private var count = 0

  def column(index: Int): ColumnBuilder = columns(index)

  def rows: Int = count

  /** Starts a batch that is full at this many rows, or sooner if they are wide. */
  def restart(wantedRows: Int): Unit = {
    columns.foreach(_.clear())
    // Each column may have been the wide one in some batch. An array is at most twice as needed.
    if (varying.iterator.map(_.grownBytes).sum > 4L * mostBytes) varying.foreach(_.shrink())
    wanted = Math.min(wantedRows, mostRows)
    count = 0
  }

  /** Starts a batch that is full at this many rows of a fixed width, however wide. */
  def restartUnbounded(wantedRows: Int): Unit = {
    restart(wantedRows)
    wanted = wantedRows
  }

  /** A full batch still takes more. */
  def isFull: Boolean = count >= wanted || varying.length > 0 && size >= mostBytes

  def isOverfull: Boolean = size >= 2L * mostBytes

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

  /** Takes rows from `start` on until it is full, and returns where it stopped. */
  def append(batch: ColumnarBatch, start: Int): Int = {
    def copy(which: Seq[Int], from: Int, rows: Int, at: Int) =
      which.foreach(i => copiers(i).copy(batch.column(i), from, rows, at))
    val before = count
    // It is better to pass the rows wanted than to cut each of Spark's batches in two.
    val roomy = if (batch.numRows <= wanted) batch.numRows else wanted - count
    val end = count + Math.min(batch.numRows - start, roomy)
    reserve(end)
    varyingPlaces.foreach(i => copiers(i).turnTo(batch.column(i)))
    if (varying.isEmpty) count = end
    // The width of a row is known only once it is copied, so a step is sized by those before.
    var step = 1L
    while (count < end && size < mostBytes) {
      val rows = Math.min(step, end.toLong - count).toInt
      copy(varyingPlaces, start + count - before, rows, count)
      count += rows
      val fitting = (mostBytes - size) * count / size + 1
      step = Math.min(Math.min(4 * step, BatchBuilder.MostStep), fitting)
    }
    copy(fixedPlaces, start, count - before, before)
    start + count - before
  }

  def result: HostBatch = HostBatch(count, columns.toIndexedSeq.map(_.result(count)))

  private def reserve(rows: Int): Unit = if (rows > capacity) {
    // Large arrays are costly to collect, so they grow in few steps, and to no more than fits.
    val ample =
      if (rows <= wanted) Math.min(8L * rows, wanted + Math.min(wanted.toLong, BatchBuilder.Slack))
      else rows
    capacity = Math.max(ample, rows + BatchBuilder.LeastStep).toInt
    columns.foreach(_.reserve(capacity))
  }
}

object BatchBuilder {

  /** The rows of this width that a batch has room for. */
  def rowsOf(width: Int): Int = Math.max(Container.batchBytes / Math.max(width, 1), 1)

  private val MostStep = 128L

  /** Room for the last of the small batches, which may not fit exactly. */
  private val Slack = 8192L
  private val LeastStep = 64L
}
