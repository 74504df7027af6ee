package dev.warpfold.spark.data

import org.apache.spark.sql.types.DataType

import dev.warpfold.{ColumnVector, ColumnView, DType, Table}
import dev.warpfold.spark.runtime.Scope

/**
 * Rows in the backend's memory, which last until it is closed or its scope is.
 *
 * @param types
 *   of the table's first columns. Any after those are not part of it
 * @param longestEntries
 *   for each column that is a dictionary, the bytes of its longest string
 */
final class BackendBatch(
    val table: Table,
    val types: Seq[DataType],
    scope: Scope,
    val longestEntries: Int => Long = _ => 0)
    extends Batch
    with AutoCloseable {
  scope.own(table)

  override val rows: Int = table.getRowCount.toInt

  /** The most that each column takes once it is decoded. */
  lazy val sizes: IndexedSeq[Long] = types.indices.map(at => sizeOf(table.getColumn(at), at))

  private def sizeOf(column: ColumnView, at: Int) =
    if (column.getType != DType.DICTIONARY32) column.getDeviceMemorySize
    else column.getRowCount * (longestEntries(at) + Integer.BYTES)

  def columns: IndexedSeq[ColumnVector] = types.indices.map(table.getColumn)

  /** It stays open. */
  def download(sliceRows: Int): Iterator[HostBatch] =
    HostBatch.download(table, types, sliceRows, sizeOf)

  /** It is closed once they have all been read. */
  override def onHost(sliceRows: Int): Iterator[HostBatch] = thenClose(download(sliceRows))

  override def inBackend: Option[BackendBatch] = Some(this)

  override def select(ordinals: Seq[Int]): BackendBatch =
    try alike(ordinals.map(table.getColumn), ordinals.map(types), ordinals.map(longestEntries))
    finally close()

  /** Another batch, which shares these columns. Without any it has as many rows. */
  def alike(columns: Seq[ColumnVector], types: Seq[DataType], longest: Seq[Long]): BackendBatch = {
    // A table needs a column to have rows.
    val kept = if (columns.isEmpty) Seq(table.getColumn(0)) else columns
    new BackendBatch(new Table(kept: _*), types, scope, longest.toVector)
  }

  /** They share its memory, and take its place. */
  def parts(mostBytes: Long): Iterator[BackendBatch] =
    Batch.parts(this, mostBytes)(_.sizes.sum)(_.slices(_))

  def slices(most: Int): Iterator[BackendBatch] = thenClose(
    Iterator.range(0, rows, most).map { start =>
      Scope { brief =>
        val end = start + Math.min(most, rows - start)
        val shared = columns.map(column => brief.own(column.subVector(start, end)))
        new BackendBatch(new Table(shared: _*), types, scope, longestEntries)
      }
    })

  def thenClose[T](items: Iterator[T]): Iterator[T] = items ++ {
    close()
    Nil
  }

  /** A copy of its rows and then theirs. */
  def followedBy(others: Seq[BackendBatch]): BackendBatch = Scope { brief =>
    val width = Math.max(types.size, 1)
    val tables = (this +: others).map { batch =>
      brief.own(new Table((0 until width).map(batch.table.getColumn): _*))
    }
    val longest = types.indices.map(at => (this +: others).map(_.longestEntries(at)).max)
    new BackendBatch(Table.concatenate(tables: _*), types, scope, longest)
  }

  override def close(): Unit = scope.release(table)
}
