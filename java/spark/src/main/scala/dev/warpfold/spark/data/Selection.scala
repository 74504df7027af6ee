package dev.warpfold.spark.data

import java.util.Arrays

/** Finds order statistics without a whole sort. */
object Selection {

  /** Shorter ranges are sorted. */
  private val LeastDivided = 24

  /** Moves values so that each of these places holds what it would if they were sorted. */
  def place(values: Array[Long], places: Array[Int]): Unit = {
    val wanted = places.sorted
    def within(start: Int, end: Int, roundsLeft: Int): Unit =
      if (wants(wanted, start, end)) {
        // Running out of rounds means bad pivots, which would otherwise take quadratic time.
        if (end - start < LeastDivided || roundsLeft == 0) Arrays.sort(values, start, end)
        else {
          val pivot = middleOf(values(start), values((start + end) >>> 1), values(end - 1))
          val split = moveBelow(values, start, end, pivot)
          within(start, split, roundsLeft - 1)
          // A pivot with nothing below it is set aside, with its equals.
          if (split > start) within(split, end, roundsLeft - 1)
          else if (pivot < Long.MaxValue) {
            within(moveBelow(values, start, end, pivot + 1), end, roundsLeft - 1)
          }
        }
      }
    within(0, values.length, 2 * (Integer.SIZE - Integer.numberOfLeadingZeros(values.length)))
  }

  private def wants(places: Array[Int], start: Int, end: Int): Boolean = {
    val found = Arrays.binarySearch(places, start)
    val next = if (found < 0) -found - 1 else found
    next < places.length && places(next) < end
  }

  private def middleOf(a: Long, b: Long, c: Long): Long =
    Math.max(Math.min(a, b), Math.min(Math.max(a, b), c))

  /** Brings the values below the bound to the front, and gives where they end. It never branches. */
  private def moveBelow(values: Array[Long], start: Int, end: Int, bound: Long): Int = {
    var split = start
    var at = start
    while (at < end) {
      val value = values(at)
      values(at) = values(split)
      values(split) = value
      val gap = value - bound
      // The sign of the difference, corrected where that overflowed.
      split += ((gap ^ (value ^ bound) & (gap ^ value)) >>> 63).toInt
      at += 1
    }
    split
  }
}
