package dev.warpfold.spark.data

import org.apache.spark.sql.catalyst.expressions.XXH64
import org.apache.spark.unsafe.Platform

/** Hashes of whole rows, which do not depend on the batch that a row is in. */
final class RowHashes {
  import RowHashes._

  private val (hashes, words) = (new Array[Long](Run), new Array[Long](Run))

  /** Passes on a few rows at a time: their hashes, the first one's number, and how many. */
  def foreach(columns: Seq[HostColumn], rows: Int)(take: (Array[Long], Int, Int) => Unit): Unit =
    for (start <- 0 until rows by Run) {
      val count = Math.min(Run, rows - start)
      combine(columns, start, count, words, hashes)
      take(hashes, start, count)
    }
}

object RowHashes {
  private val Run = 1024
  final private val Odd = 0x9e3779b97f4a7c15L
  final private val Null = 0x6a09e667f3bcc909L

  /** Loses nothing of either, given the other. */
  def mix(hash: Long, word: Long): Long = {
    val product = (hash + word) * Odd
    val folded = (product ^ product >>> 32) * Odd
    folded ^ folded >>> 29
  }

  private def combine(
      columns: Seq[HostColumn],
      start: Int,
      count: Int,
      scratch: Array[Long],
      into: Array[Long]): Unit = {
    java.util.Arrays.fill(into, 0, count, Odd)
    columns.foreach { column =>
      read(column, start, count, scratch)
      mixAll(scratch, count, into)
    }
  }

  private def mixAll(words: Array[Long], count: Int, into: Array[Long]): Unit = {
    var i = 0
    while (i < count) {
      into(i) = mix(into(i), words(i))
      i += 1
    }
  }

  /** A word for each value: the value itself, where it fits. */
  private def read(column: HostColumn, start: Int, count: Int, into: Array[Long]): Unit = {
    column.layout match {
      case Layout.Longs => System.arraycopy(column.longs, start, into, 0, count)
      case Layout.Doubles =>
        val from = Platform.DOUBLE_ARRAY_OFFSET + 8L * start
        Platform.copyMemory(
          column.values,
          from,
          into,
          Platform.LONG_ARRAY_OFFSET.toLong,
          8L * count)
      case Layout.Ints => readInts(column.ints, start, count, into)
      case Layout.Strings => readStrings(column, start, count, into)
      case Layout.Floats =>
        Loop(count)(i =>
          into(i) = java.lang.Float.floatToRawIntBits(column.getFloat(start + i)).toLong)
      case Layout.Shorts => Loop(count)(i => into(i) = column.getShort(start + i).toLong)
      case Layout.Bytes | Layout.Booleans =>
        Loop(count)(i => into(i) = column.getByte(start + i).toLong)
      case Layout.Wide =>
        val halves = column.longs
        Loop(count)(i => into(i) = halves(2 * (start + i)) + Odd * halves(2 * (start + i) + 1))
      case Layout.Structs => combine(column.children.toList, start, count, new Array(count), into)
      case Layout.Lists => readLists(column, start, count, into)
    }
    if (column.hasNull) Loop(count)(i => if (column.isNullAt(start + i)) into(i) = Null)
  }

  private def readInts(values: Array[Int], start: Int, count: Int, into: Array[Long]): Unit = {
    var i = 0
    while (i < count) {
      into(i) = values(start + i).toLong
      i += 1
    }
  }

  private def readStrings(column: HostColumn, start: Int, count: Int, into: Array[Long]): Unit = {
    val (bytes, offsets) = (column.bytes, column.offsets)
    var i = 0
    while (i < count) {
      val first = offsets(start + i)
      val length = offsets(start + i + 1) - first
      val address = Platform.BYTE_ARRAY_OFFSET.toLong + first
      into(i) =
        if (length >= 16) XXH64.hashUnsafeBytes(bytes, address, length, Odd)
        else if (length >= 8) {
          mix(Platform.getLong(bytes, address), length.toLong) + Platform.getLong(
            bytes,
            address + length - 8)
        } else {
          var word = length.toLong
          var at = first
          while (at < first + length) {
            word = word << 8 | bytes(at) & 0xff
            at += 1
          }
          word
        }
      i += 1
    }
  }

  private def readLists(column: HostColumn, start: Int, count: Int, into: Array[Long]): Unit = {
    val elements = new Array[Long](Run)
    Loop(count) { i =>
      val end = column.offsets(start + i + 1)
      into(i) = Odd
      for (first <- column.offsets(start + i) until end by Run) {
        val length = Math.min(Run, end - first)
        read(column.children(0), first, length, elements)
        Loop(length)(j => into(i) = mix(into(i), elements(j)))
      }
    }
  }
}
