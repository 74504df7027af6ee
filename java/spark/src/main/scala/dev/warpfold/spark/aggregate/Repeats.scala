package dev.warpfold.spark.aggregate

import scala.collection.mutable

/** Estimates how often some hashes repeat, by counting those that begin with enough zeros. */
final private[aggregate] class Repeats {
  private var counts = mutable.LongMap.empty[Long]
  private var zeros = 0
  private var total = 0L

  def add(hash: Long): Unit = if (isSampled(hash)) {
    counts(hash) = counts.getOrElse(hash, 0L) + 1
    total += 1
    if (counts.size > Repeats.MostSampled) {
      zeros += 1
      counts = counts.filter { case (kept, _) => isSampled(kept) }
      total = counts.values.sum
    }
  }

  /** Whether a hash has come more than this many times, on average. */
  def exceed(times: Int): Boolean = total > times.toLong * counts.size

  private def isSampled(hash: Long) = java.lang.Long.numberOfLeadingZeros(hash) >= zeros
}

private object Repeats {
  private val MostSampled = 1024
}
