package dev.warpfold.spark.aggregate

import java.nio.{ByteBuffer, ByteOrder, LongBuffer}
import java.util.Arrays

import scala.collection.mutable

import dev.warpfold.spark.data.{HostColumn, Loop, Selection}

/**
 * One group's values, as [[SortKeys]]: some listed once for each row, and others with a count. In
 * a buffer these are little-endian longs: how many are listed, those, the counted ones, the counts.
 */
final private[aggregate] class PackedValues(
    listed: Array[Long],
    counted: Array[Long],
    counts: Array[Long]) {

  /** The counted values must ascend. It reorders the listed ones. */
  def percentiles(fractions: Fractions, keys: SortKeys): Any =
    if (counted.isEmpty) {
      val count = listed.length.toLong
      if (count > 0) Selection.place(listed, fractions.ranksAmong(count).map(_.toInt))
      fractions.result(count)(rank => listed(rank.toInt))(keys.toDouble)
    } else {
      val (values, totals) = merged
      def valueAt(rank: Long) = values(Percentiles.indexOfRank(totals, 0, totals.length, rank))
      fractions.result(totals.last)(valueAt)(keys.toDouble)
    }

  /** All the values in order, and the running total of their counts. */
  private def merged: (Array[Long], Array[Long]) = {
    Arrays.sort(listed)
    val size = listed.length + counted.length
    val (values, totals) = (new Array[Long](size), new Array[Long](size))
    var (taken, total) = (0, 0L)
    Loop(size) { at =>
      val next = at - taken
      val isListed =
        next == counted.length || taken < listed.length && listed(taken) < counted(next)
      values(at) = if (isListed) listed(taken) else counted(next)
      total += (if (isListed) 1 else counts(next))
      totals(at) = total
      if (isListed) taken += 1
    }
    (values, totals)
  }

  def words: Int = 1 + listed.length + PackedValues.CountedWords * counted.length

  def writeTo(out: LongBuffer): Unit =
    out.put(listed.length.toLong).put(listed).put(counted).put(counts)

  def toBytes: Array[Byte] = {
    val bytes = new Array[Byte](Math.multiplyExact(words, PackedValues.WordBytes))
    writeTo(PackedValues.wordsOf(bytes))
    bytes
  }
}

private[aggregate] object PackedValues {
  val WordBytes: Int = java.lang.Long.BYTES

  /** What a counted value takes, where a listed one takes one. */
  val CountedWords = 2
  private val NoValues = Array.emptyLongArray

  /** Lists the values if that takes no more room than counting them. */
  def ofCounts(values: Array[Long], counts: Array[Long]): PackedValues = {
    var total = 0L
    Loop(counts.length)(total += counts(_))
    if (total == values.length) new PackedValues(values, NoValues, NoValues)
    else if (total > CountedWords.toLong * values.length) new PackedValues(NoValues, values, counts)
    else {
      val listed = new Array[Long](total.toInt)
      var end = 0
      Loop(values.length) { at =>
        Arrays.fill(listed, end, end + counts(at).toInt, values(at))
        end += counts(at).toInt
      }
      new PackedValues(listed, NoValues, NoValues)
    }
  }

  def of(counts: mutable.LongMap[Long]): PackedValues = {
    val values = counts.keysIterator.toArray
    Arrays.sort(values)
    ofCounts(values, values.map(counts))
  }

  def wordsOf(bytes: Array[Byte]): LongBuffer =
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer

  /** The parts of a buffer that lies from `start` until `end` among some words. */
  final class Parts(words: LongBuffer, start: Int, end: Int) {
    val listed: Int = words.get(start).toInt
    val counted: Int = (end - start - 1 - listed) / CountedWords
    def firstListed: Int = start + 1
    def firstCounted: Int = firstListed + listed
    def firstCount: Int = firstCounted + counted
  }

  /** A column of buffers. */
  final class Buffers(column: HostColumn) {
    val words: LongBuffer = wordsOf(column.bytes)
    def rows: Int = column.rows

    def apply(row: Int): Parts =
      new Parts(words, column.offsets(row) / WordBytes, column.offsets(row + 1) / WordBytes)

    def copy(first: Int, count: Int, into: Array[Long], at: Int): Unit = {
      words.position(first)
      words.get(into, at, count)
    }

    /** Where one part of each buffer ends, and those parts end to end. */
    def joined(size: Parts => Int, first: Parts => Int): (Array[Int], Array[Long]) = {
      val ends = new Array[Int](rows + 1)
      Loop(rows)(row => ends(row + 1) = ends(row) + size(this(row)))
      val values = new Array[Long](ends.last)
      Loop(rows)(row => copy(first(this(row)), ends(row + 1) - ends(row), values, ends(row)))
      (ends, values)
    }
  }

  /** Visits each value of a buffer, with its count. */
  def foreachIn(buffer: Array[Byte])(visit: (Long, Long) => Unit): Unit = {
    val words = wordsOf(buffer)
    val parts = new Parts(words, 0, words.limit)
    Loop(parts.listed)(i => visit(words.get(parts.firstListed + i), 1))
    Loop(parts.counted) { i =>
      visit(words.get(parts.firstCounted + i), words.get(parts.firstCount + i))
    }
  }
}
