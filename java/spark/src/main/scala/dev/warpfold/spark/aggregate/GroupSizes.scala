package dev.warpfold.spark.aggregate

import dev.warpfold.spark.data.{HostBatch, Loop, RowHashes}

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
        // A percentile keeps a count beside each value.
        sizes(slot) += column.sizeOf(start + i, start + i + 1) + java.lang.Long.BYTES
        most = Math.max(most, sizes(slot))
      }
    }
  }
}

private object GroupSizes {
  private val Bits = 14
}
