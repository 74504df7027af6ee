package dev.warpfold.spark.data

/** Bitmaps with a set bit for each valid row, lowest first. Null stands for all set. */
object Validity {
  def bytes(rows: Int): Int = (rows + 7) >>> 3

  def allSet(rows: Int): Array[Byte] = {
    val bits = new Array[Byte](bytes(rows))
    java.util.Arrays.fill(bits, -1.toByte)
    bits
  }

  def isNull(bits: Array[Byte], row: Int): Boolean =
    bits != null && (bits(row >>> 3) & 1 << (row & 7)) == 0

  def clear(bits: Array[Byte], row: Int): Unit =
    bits(row >>> 3) = (bits(row >>> 3) & ~(1 << (row & 7))).toByte

  def both(rows: Int, left: Array[Byte], right: Array[Byte]): Array[Byte] =
    if (left == null) right
    else if (right == null) left
    else Array.tabulate(bytes(rows))(i => (left(i) & right(i)).toByte)

  def where(rows: Int)(isValid: Int => Boolean): Array[Byte] = {
    val bits = allSet(rows)
    Loop(rows)(row => if (!isValid(row)) clear(bits, row))
    bits
  }
}
