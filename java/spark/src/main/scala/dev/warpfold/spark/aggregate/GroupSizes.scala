package dev.warpfold.spark.aggregate

import dev.warpfold.spark.data.{HostBatch, HostColumn, Layout, Loop, RowHashes}

/** Bounds the bytes that any one group has collected, by adding them up by the hash of its key. */
final private[aggregate] class GroupSizes(steps: StageSteps) {
  private val hashes = new RowHashes
  private val sizes = new Array[Long](1 << GroupSizes.Bits)
  private var most = 0L

  def largest: Long = most

  def add(batch: HostBatch): Unit = for (column <- steps.collectedOf(batch)) {
    hashes.foreach(steps.keysOf(batch), batch.rows) { (run, start, count) =>
      Loop(count) { i =>
        val slot = (run(i) >>> 64 - GroupSizes.Bits).toInt
        sizes(slot) += bytes(column, start + i, start + i + 1)
        most = Math.max(most, sizes(slot))
      }
    }
  }

  private def bytes(column: HostColumn, start: Int, end: Int): Long = column.layout match {
    case Layout.Strings => 4L * (end - start) + column.offsets(end) - column.offsets(start)
    case Layout.Lists =>
      4L * (end - start) + bytes(column.children(0), column.offsets(start), column.offsets(end))
    case Layout.Structs => column.children.iterator.map(bytes(_, start, end)).sum
    // A percentile keeps a count beside each value.
    case fixed => (fixed.width + 8L) * (end - start)
  }
}

private object GroupSizes {
  final private val Bits = 14
}
