package dev.warpfold.spark.data

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

import dev.warpfold.{ColumnView, Table}
import dev.warpfold.spark.runtime.{Scope, TaskMemory}

/** Columns of one length. As with Spark's batches, their maker may reuse them for its next. */
final case class HostBatch(rows: Int, columns: IndexedSeq[HostColumn]) extends Batch {
  override def onHost(sliceRows: Int): Iterator[HostBatch] = Iterator.single(this)

  override def inBackend: Option[BackendBatch] = None

  override def select(ordinals: Seq[Int]): HostBatch =
    HostBatch(rows, ordinals.map(columns).toVector)

  def size: Long = columns.iterator.map(_.size).sum

  def toSpark: ColumnarBatch = new ColumnarBatch(columns.toArray[ColumnVector], rows)

  def rowIterator: Iterator[InternalRow] = {
    val batch = toSpark
    Iterator.range(0, rows).map(batch.getRow)
  }

  def slice(start: Int, count: Int): HostBatch =
    HostBatch(count, columns.map(_.slice(start, count)))

  /** In order, each of at most this many rows. */
  def slices(most: Int): Iterator[HostBatch] =
    Iterator.range(0, rows, most).map(start => slice(start, Math.min(most, rows - start)))

  def parts(mostBytes: Long): Iterator[HostBatch] =
    Batch.parts(this, mostBytes)(_.size)(_.slices(_))

  def upload(): Table = Scope(scope => new Table(columns.map(c => scope.own(c.upload())): _*))
}

object HostBatch {

  /** The batch as it is, if one of warpfold's operators made it. */
  def unwrap(batch: ColumnarBatch): Option[HostBatch] = {
    val ours = (0 until batch.numCols).map(batch.column).collect { case own: HostColumn => own }
    if (ours.size == batch.numCols) Some(HostBatch(batch.numRows, ours)) else None
  }

  /**
   * The table's first columns, a slice at a time. It must stay open until they are read.
   *
   * @param sizeOf
   *   the bytes that a slice of the column at some place will take
   */
  def download(
      table: Table,
      types: Seq[DataType],
      sliceRows: Int,
      sizeOf: (ColumnView, Int) => Long = (slice, _) => slice.getDeviceMemorySize)
      : Iterator[HostBatch] = {
    val memory = TaskMemory.current
    val (rows, mostBytes) = (table.getRowCount.toInt, memory.partBytes)
    var (start, wanted) = (0, sliceRows)
    def attempt(count: Int): Option[HostBatch] = Scope { scope =>
      val slices: IndexedSeq[ColumnView] =
        types.indices.map(i => scope.own(table.getColumn(i).subVector(start, start + count)))
      val bytes = Math.max(slices.zipWithIndex.map(sizeOf.tupled).sum, 1)
      val fitting = Math.max(mostBytes * count / bytes * 7 / 8, 1)
      val batch = Some(slices).filter(_ => bytes <= mostBytes || count == 1).map { _ =>
        HostBatch(count, slices.zip(types).map((HostColumn.download _).tupled))
      }
      wanted = Math.min(fitting, sliceRows.toLong).toInt
      batch.foreach(start += _.rows)
      batch
    }
    val counts = Iterator.continually(Math.min(wanted, rows - start)).takeWhile(_ > 0)
    counts.flatMap(count => memory.insist(0)(attempt(count)).iterator)
  }
}
