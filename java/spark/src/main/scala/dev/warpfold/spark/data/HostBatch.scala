package dev.warpfold.spark.data

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

import dev.warpfold.Table
import dev.warpfold.spark.runtime.{Scope, Shortage}

/** Columns of one length. As with Spark's batches, their maker may reuse them for its next. */
final case class HostBatch(rows: Int, columns: IndexedSeq[HostColumn]) {
  def size: Long = columns.iterator.map(_.size).sum

  def toSpark: ColumnarBatch = new ColumnarBatch(columns.toArray[ColumnVector], rows)

  def rowIterator: Iterator[InternalRow] = {
    val batch = toSpark
    Iterator.range(0, rows).map(batch.getRow)
  }

  def halves: Iterator[HostBatch] = {
    val order = Array.range(0, rows)
    Iterator((0, rows / 2), (rows / 2, rows - rows / 2)).map { case (start, count) =>
      HostBatch(count, columns.map(Gather(_, order, start, count)))
    }
  }

  def upload(): Table = Scope(scope => new Table(columns.map(c => scope.own(c.upload())): _*))
}

object HostBatch {

  /** Until their size is known, this many rows are taken if they have strings, or lists. */
  private val FirstStrings = 4096
  private val FirstLists = 16
  private val MostGrowth = 32L

  /** The batch as it is, if one of warpfold's operators made it. */
  def unwrap(batch: ColumnarBatch): Option[HostBatch] = {
    val ours = (0 until batch.numCols).map(batch.column).collect { case own: HostColumn => own }
    if (ours.size == batch.numCols) Some(HostBatch(batch.numRows, ours)) else None
  }

  /** The table's first columns, a slice at a time. It must stay open until they are read. */
  def download(table: Table, types: Seq[DataType], sliceRows: Int): Iterator[HostBatch] = {
    val rows = table.getRowCount.toInt
    var start = 0
    var wanted = (sliceRows +: types.map(firstRows)).min
    Iterator.continually(Math.min(wanted, rows - start)).takeWhile(_ > 0).map { count =>
      val columns = types.toIndexedSeq.zipWithIndex.map { case (dataType, index) =>
        Shortage.outlast(Scope { scope =>
          val slice = scope.own(table.getColumn(index).subVector(start, start + count))
          HostColumn.download(slice, dataType)
        })
      }
      val batch = HostBatch(count, columns)
      val fitting = BatchBuilder.MostBytes.toLong * count / Math.max(batch.size, 1)
      wanted = Math.max(Seq(sliceRows.toLong, MostGrowth * count, fitting).min, 1).toInt
      start += count
      batch
    }
  }

  private def firstRows(dataType: DataType): Int = Layout.of(dataType) match {
    case Layout.Lists => FirstLists
    case Layout.Strings => FirstStrings
    case _ => (Int.MaxValue +: Layout.childTypes(dataType).map(firstRows)).min
  }
}
