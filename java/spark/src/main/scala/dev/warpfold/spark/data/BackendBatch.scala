package dev.warpfold.spark.data

import org.apache.spark.sql.types.DataType

import dev.warpfold.{ColumnView, DType, Table}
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
    longestEntries: Array[Long],
    scope: Scope)
    extends Batch
    with AutoCloseable {
  scope.own(table)

  override val rows: Int = table.getRowCount.toInt

  /** The most that each column takes once it is decoded. */
  lazy val sizes: IndexedSeq[Long] = types.indices.map(at => sizeOf(table.getColumn(at), at))

  private def sizeOf(column: ColumnView, at: Int) =
    if (column.getType != DType.DICTIONARY32) column.getDeviceMemorySize
    else column.getRowCount * (longestEntries(at) + Integer.BYTES)

  /** It is closed once they have all been read. */
  override def onHost(sliceRows: Int): Iterator[HostBatch] =
    HostBatch.download(table, types, sliceRows, sizeOf) ++ {
      close()
      Nil
    }

  /** A copy of its rows and then theirs. */
  def followedBy(others: Seq[BackendBatch]): BackendBatch = {
    val joined = Table.concatenate(table +: others.map(_.table): _*)
    val longest = (this +: others).map(_.longest).transpose.map(_.max)
    new BackendBatch(joined, types, longest.toArray, scope)
  }

  private def longest = longestEntries.toList

  override def close(): Unit = scope.release(table)
}
