package dev.warpfold.spark.exec

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.execution.metric.SQLMetric

import dev.warpfold.spark.data._

/** Divides batches among the partitions of a shuffle. Rows keep their order within each. */
final class BatchSplitter(
    partitionOfRow: Option[Expression],
    partitions: Int,
    input: Seq[Attribute],
    time: SQLMetric) {
  private val numbering = new Projector(partitionOfRow.toList, input)
  private var order = new Array[Int](0)

  def split(batch: HostBatch): Iterator[Product2[Int, InternalRow]] =
    if (partitionOfRow.isEmpty) Iterator.single((0, timed(BatchCodec.encode(batch))))
    else {
      val starts = timed(arrange(numbering(batch).columns.head))
      Iterator.range(0, partitions).filter(p => starts(p + 1) > starts(p)).map { partition =>
        val (start, count) = (starts(partition), starts(partition + 1) - starts(partition))
        def part = HostBatch(count, batch.columns.map(Gather(_, order, start, count)))
        (partition, timed(BatchCodec.encode(part)))
      }
    }

  /** A counting sort into `order`. Returns where each partition starts, then the end. */
  private def arrange(column: HostColumn): Array[Int] = {
    val (numbers, rows) = (column.ints, column.rows)
    if (order.length < rows) order = new Array[Int](numbers.length)
    val starts = new Array[Int](partitions + 1)
    var row = 0
    while (row < rows) {
      starts(numbers(row) + 1) += 1
      row += 1
    }
    Loop(partitions)(partition => starts(partition + 1) += starts(partition))
    val (next, arranged) = (starts.clone, order)
    row = 0
    while (row < rows) {
      arranged(next(numbers(row))) = row
      next(numbers(row)) += 1
      row += 1
    }
    starts
  }

  private def timed[T](body: => T): T = {
    val start = System.nanoTime
    try body
    finally time.add(System.nanoTime - start)
  }
}
