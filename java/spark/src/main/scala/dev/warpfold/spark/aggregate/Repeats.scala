package dev.warpfold.spark.aggregate

import scala.collection.mutable

import dev.warpfold.spark.data.{Loop, RowHashes}

/** Estimates how often values repeat within their groups: over all groups, and in each large one. */
final private[aggregate] class Repeats {
  import Repeats._

  private val ofAll = new Sample
  private val sizes = new Array[Long](1 << SlotBits)
  private val ofLarge = mutable.LongMap.empty[Sample]

  /** @param group the hash of its key. Groups whose hashes begin alike are judged together */
  def add(group: Long, count: Int)(valueAt: Int => Long): Unit = {
    def addTo(sample: Sample) = Loop(count)(at => sample.add(RowHashes.mix(group, valueAt(at))))
    val slot = group >>> 64 - SlotBits
    addTo(ofAll)
    sizes(slot.toInt) += count
    if (sizes(slot.toInt) > LeastLarge) addTo(ofLarge.getOrElseUpdate(slot, new Sample))
  }

  /** Whether a value has come more than this many times on average, in either. */
  def exceed(times: Int): Boolean =
    ofAll.exceeds(times) || ofLarge.valuesIterator.exists(_.exceeds(times))
}

private object Repeats {
  private val SlotBits = 14
  private val LeastLarge = 1 << 17
  private val MostSampled = 1024

  /** Counts the hashes that begin with enough zeros. */
  final private class Sample {
    private var counts = mutable.LongMap.empty[Long]
    private var zeros = 0
    private var total = 0L

    def add(hash: Long): Unit = if (isSampled(hash)) {
      counts(hash) = counts.getOrElse(hash, 0L) + 1
      total += 1
      if (counts.size > MostSampled) {
        zeros += 1
        counts = counts.filter { case (kept, _) => isSampled(kept) }
        total = counts.values.sum
      }
    }

    def exceeds(times: Int): Boolean = total > times.toLong * counts.size

    private def isSampled(hash: Long) = java.lang.Long.numberOfLeadingZeros(hash) >= zeros
  }
}
