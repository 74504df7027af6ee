package dev.warpfold.spark.data

import java.math.BigInteger
import java.nio.ByteBuffer

/** Signed 128-bit integers, as a low and a high long. */
object Int128 {
  def fitsLong(low: Long, high: Long): Boolean = high == low >> 63

  def toBigInteger(low: Long, high: Long): BigInteger =
    new BigInteger(ByteBuffer.allocate(16).putLong(high).putLong(low).array)

  /** No less than the magnitude, and near it. */
  def roughMagnitude(low: Long, high: Long): Double =
    if (fitsLong(low, high)) Math.abs(low.toDouble)
    else Math.scalb(Math.abs(high.toDouble) + 1, 64)

  /** The numbers from `least` through `most`. */
  final class Range(least: BigInteger, most: BigInteger) {
    private val (leastLow, leastHigh) = (least.longValue, least.shiftRight(64).longValue)
    private val (mostLow, mostHigh) = (most.longValue, most.shiftRight(64).longValue)

    def contains(low: Long, high: Long): Boolean =
      isOrdered(leastLow, leastHigh, low, high) && isOrdered(low, high, mostLow, mostHigh)

    private def isOrdered(low: Long, high: Long, nextLow: Long, nextHigh: Long): Boolean =
      high < nextHigh || high == nextHigh && java.lang.Long.compareUnsigned(low, nextLow) <= 0
  }

  val Ints =
    new Range(BigInteger.valueOf(Int.MinValue.toLong), BigInteger.valueOf(Int.MaxValue.toLong))
  val Longs = new Range(BigInteger.valueOf(Long.MinValue), BigInteger.valueOf(Long.MaxValue))

  def ofDigits(digits: Int): Range = {
    val most = BigInteger.TEN.pow(digits).subtract(BigInteger.ONE)
    new Range(most.negate, most)
  }
}
