package dev.warpfold.spark.data

import java.util.Arrays

import scala.util.Try

import org.apache.spark.sql.execution.datasources.parquet.ParquetDictionary
import org.apache.spark.sql.execution.vectorized.WritableColumnVector
import org.apache.spark.unsafe.Platform

/** The strings of a vector's dictionary that have been met. Spark would decode one for each row. */
final private[data] class DecodedDictionary {
  import DecodedDictionary._

  private var identity: Option[AnyRef] = None
  private var bytes = new Array[Byte](Word)
  private var used = 0

  /** For each entry, where it starts and then one more than its length; zeros if it is not here. */
  private var spans = new Array[Int](0)

  /** Keeps the entries only if this vector is known to have the dictionary that the last had. */
  def turnTo(vector: WritableColumnVector): Unit = {
    val next = identityOf(vector)
    if (!next.exists(known => identity.exists(_ eq known))) {
      Arrays.fill(spans, 0)
      used = 0
    }
    identity = next
  }

  def has(entry: Int): Boolean = 2 * entry < spans.length && spans(2 * entry + 1) > 0

  def add(entry: Int, value: Array[Byte]): Unit = {
    val end = Math.addExact(used, value.length)
    if (2 * entry >= spans.length) spans = Arrays.copyOf(spans, 4 * entry + 2)
    if (end + Word > bytes.length) bytes = Arrays.copyOf(bytes, Math.max(end + Word, 2 * used))
    System.arraycopy(value, 0, bytes, used, value.length)
    spans(2 * entry) = used
    spans(2 * entry + 1) = value.length + 1
    used = end
  }

  /** Copies whole words, for which both arrays have room: a call costs more than most strings. */
  def put(entry: Int, to: ColumnBuilder, row: Int): Unit = {
    val start = to.offsets(row)
    val length = spans(2 * entry + 1) - 1
    val target = to.reserveBytes(start.toLong + length + Word)
    val from = Platform.BYTE_ARRAY_OFFSET.toLong + spans(2 * entry)
    val into = Platform.BYTE_ARRAY_OFFSET.toLong + start
    var copied = 0
    while (copied < length) {
      Platform.putLong(target, into + copied, Platform.getLong(bytes, from + copied))
      copied += Word
    }
    to.offsets(row + 1) = start + length
  }
}

private object DecodedDictionary {
  final private val Word = 8

  private def field(owner: Class[_]) = Try {
    val found = owner.getDeclaredField("dictionary")
    found.setAccessible(true)
    found
  }.toOption

  private val (ofVector, ofWrapper) =
    (field(classOf[WritableColumnVector]), field(classOf[ParquetDictionary]))

  /** Spark wraps Parquet's dictionary anew for each vector, and shows neither. */
  private def identityOf(vector: WritableColumnVector): Option[AnyRef] =
    ofVector.map(_.get(vector)).collect { case wrapper: ParquetDictionary => wrapper }.flatMap {
      wrapper => ofWrapper.map(_.get(wrapper))
    }
}
