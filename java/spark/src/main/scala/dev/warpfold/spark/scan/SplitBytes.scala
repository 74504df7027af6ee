package dev.warpfold.spark.scan

import java.io.IOException
import java.nio.{ByteBuffer, ByteOrder}

import scala.collection.mutable

/**
 * The bytes that a native plan asks for of one split. Neighbouring ranges are read as one, and the
 * next row groups are read ahead while they fit the budget.
 */
final private[scan] class SplitBytes(val reads: FileReads, fileSize: Long, budget: Long) {
  import SplitBytes._

  private val last =
    new reads.Piece(Span(if (fileSize <= SmallFile) 0 else fileSize - FirstTail, fileSize))
  private var groups = IndexedSeq.empty[Seq[Span]]
  private val held = mutable.Map.empty[Int, Seq[reads.Piece]]
  private var current = 0

  /** The footer, and the bytes after it. */
  def tail(): Array[Byte] = {
    def ending(size: Long) = {
      if (size > Math.min(fileSize, budget)) throw new IOException(s"a footer claims $size bytes")
      fetch(Seq(Span(fileSize - size, fileSize))).head
    }
    val length = Integer.toUnsignedLong(ending(Trailer).order(ByteOrder.LITTLE_ENDIAN).getInt)
    val footer = ending(length + Trailer)
    java.util.Arrays.copyOfRange(footer.array, footer.position(), footer.limit())
  }

  /** Takes the bounds of what each row group may ask for. */
  def expect(bounds: Seq[Array[Long]]): Unit = groups = bounds.map(spansOf).toIndexedSeq

  def read(bounds: Array[Long]): Array[ByteBuffer] = {
    val wanted = spansOf(bounds)
    val first = groups.indexWhere(_.exists(span => wanted.exists(span.covers)), current)
    if (first >= 0) moveTo(first)
    fetch(wanted).toArray
  }

  /** A plan finishes its row groups in order. One that passes the budget is read as it asks. */
  private def moveTo(group: Int): Unit = {
    held --= current until group
    current = group
    var room = budget
    for (next <- group until Math.min(group + MostAhead, groups.size)) {
      val spans = merged(groups(next).filterNot(last.span.covers))
      val size = spans.map(_.size).sum
      if (size <= room && !held.contains(next)) held(next) = spans.map(new reads.Piece(_))
      room -= size
    }
  }

  private def fetch(wanted: Seq[Span]): Seq[ByteBuffer] = {
    val ready = last +: held.values.flatten.toList
    val missing = wanted.filterNot(span => ready.exists(_.span.covers(span)))
    // A GPU asks for many row groups at once. Spark's reader would hold only one.
    val size = missing.map(_.size).sum
    if (size > MostBudgets * budget && groups.forall(_.map(_.size).sum < size)) {
      throw new IOException(s"the heap has no room for $size bytes of it at once")
    }
    val all = ready ++ merged(missing).map(new reads.Piece(_))
    wanted.map(span => all.find(_.span.covers(span)).get.slice(span))
  }
}

private object SplitBytes {

  /** The footer's length, and the magic number. */
  private val Trailer = 8L
  private val FirstTail = 64L << 10

  /** It is read whole with its footer. */
  private val SmallFile = 256L << 10

  /** To read this much for nothing takes less time than another request to a store of objects. */
  private val MostGap = 64L << 10
  private val MostAhead = 8
  private val MostBudgets = 4

  private def spansOf(bounds: Array[Long]): Seq[Span] =
    bounds.grouped(2).map(pair => Span(pair(0), pair(1))).toList

  private def merged(spans: Seq[Span]): Seq[Span] = spans
    .sortBy(_.start)
    .foldLeft(List.empty[Span]) {
      case (before :: earlier, next) if next.start - before.end <= MostGap =>
        Span(before.start, Math.max(before.end, next.end)) :: earlier
      case (earlier, next) => next :: earlier
    }
    .reverse
}
