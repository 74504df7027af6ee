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
  private val numbering = partitionOfRow.map(new PartitionNumbers(_, input))
  private val arranged = input.map(column => new Arranged(column.dataType))

  def split(batch: HostBatch): Iterator[Product2[Int, InternalRow]] =
    if (numbering.isEmpty) Iterator.single((0, timed(BatchCodec.encode(batch))))
    else {
      val starts = timed(arrange(batch))
      Iterator.range(0, partitions).filter(p => starts(p + 1) > starts(p)).map { partition =>
        val (start, count) = (starts(partition), starts(partition + 1) - starts(partition))
        def part = HostBatch(count, arranged.toIndexedSeq.map(_.slice(start, count)))
        (partition, timed(BatchCodec.encode(part)))
      }
    }

  /** A counting sort. Returns where each partition starts, then the end. */
  private def arrange(batch: HostBatch): Array[Int] = {
    val places = numbering.get.of(batch)
    val rows = batch.rows
    val starts = new Array[Int](partitions + 1)
    var row = 0
    while (row < rows) {
      starts(places(row) + 1) += 1
      row += 1
    }
    Loop(partitions)(partition => starts(partition + 1) += starts(partition))
    val next = starts.clone
    row = 0
    while (row < rows) {
      val partition = places(row)
      places(row) = next(partition)
      next(partition) += 1
      row += 1
    }
    lazy val order = {
      val inverse = new Array[Int](rows)
      Loop(rows)(row => inverse(places(row)) = row)
      inverse
    }
    arranged.zip(batch.columns).foreach { case (to, column) => to.fill(column, places, order) }
    starts
  }

  private def timed[T](body: => T): T = {
    val start = System.nanoTime
    try body
    finally time.add(System.nanoTime - start)
  }
}
