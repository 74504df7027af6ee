package dev.warpfold.spark.data

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

import dev.warpfold.Table
import dev.warpfold.spark.runtime.Scope

/** Columns of one length. As with Spark's batches, their maker may reuse them for its next. */
final case class HostBatch(rows: Int, columns: IndexedSeq[HostColumn]) {
  def size: Long = columns.iterator.map(_.size).sum

  def toSpark: ColumnarBatch = new ColumnarBatch(columns.toArray[ColumnVector], rows)

  def rowIterator: Iterator[InternalRow] = {
    val batch = toSpark
    Iterator.range(0, rows).map(batch.getRow)
  }

  def upload(): Table = Scope(scope => new Table(columns.map(c => scope.own(c.upload())): _*))
}

object HostBatch {

  /** The batch as it is, if one of warpfold's operators made it. */
  def unwrap(batch: ColumnarBatch): Option[HostBatch] = {
    val ours = (0 until batch.numCols).map(batch.column).collect { case own: HostColumn => own }
    if (ours.size == batch.numCols) Some(HostBatch(batch.numRows, ours)) else None
  }

  /** The table's first columns, a slice at a time. It must stay open until they are read. */
  def download(table: Table, types: Seq[DataType], sliceRows: Int): Iterator[HostBatch] = {
    val rows = table.getRowCount.toInt
    Iterator.range(0, rows, sliceRows).map { start =>
      val count = Math.min(sliceRows, rows - start)
      val columns = types.toIndexedSeq.zipWithIndex.map { case (dataType, index) =>
        Scope { scope =>
          val slice = scope.own(table.getColumn(index).subVector(start, start + count))
          HostColumn.download(slice, dataType)
        }
      }
      HostBatch(count, columns)
    }
  }
}
