package dev.warpfold.spark.data

import java.nio.{ByteBuffer, ByteOrder}

import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.types.DataType
import org.apache.spark.unsafe.Platform

/**
 * A batch as the bytes of one row without fields, made without the backend: its row count, and then each
 * column's validity, offsets, values and children, with no gaps.
 */
object BatchCodec {

  def encode(batch: HostBatch): UnsafeRow = {
    val length = Integer.BYTES + batch.columns.iterator.map(lengthOf).sum
    // A row is whole words.
    val out = ByteBuffer.allocate(Math.toIntExact(length + 7 & ~7L)).order(ByteOrder.LITTLE_ENDIAN)
    out.putInt(batch.rows)
    batch.columns.foreach(write(_, out))
    val record = new UnsafeRow(0)
    record.pointTo(out.array, out.capacity)
    record
  }

  def decode(record: UnsafeRow, types: IndexedSeq[DataType]): HostBatch = {
    val in = ByteBuffer.wrap(bytesOf(record)).order(ByteOrder.LITTLE_ENDIAN)
    val rows = in.getInt
    HostBatch(rows, types.map(read(_, rows, in)))
  }

  /** An array that starts with them. */
  def bytesOf(record: UnsafeRow): Array[Byte] = record.getBaseObject match {
    case array: Array[Byte] if record.getBaseOffset == Platform.BYTE_ARRAY_OFFSET => array
    case _ => record.getBytes
  }

  private def lengthOf(column: HostColumn): Long = {
    val validity = if (column.hasNull) Validity.bytes(column.rows) else 0
    val offsets = if (column.layout.hasOffsets) 4L * (column.rows + 1) else 0
    1 + validity + offsets + column.valueBytes + column.children.iterator.map(lengthOf).sum
  }

  private def write(column: HostColumn, out: ByteBuffer): Unit = {
    out.put(if (column.hasNull) 1.toByte else 0.toByte)
    if (column.hasNull) writeArray(column.validity, Validity.bytes(column.rows), out)
    if (column.layout.hasOffsets) writeArray(column.offsets, 4 * (column.rows + 1), out)
    if (column.values != null) writeArray(column.values, column.valueBytes.toInt, out)
    column.children.foreach(write(_, out))
  }

  private def read(dataType: DataType, rows: Int, in: ByteBuffer): HostColumn = {
    val layout = Layout.of(dataType)
    val validity = if (in.get == 0) null else readArray(new Array[Byte](Validity.bytes(rows)), in)
    val offsets = if (layout.hasOffsets) readArray(new Array[Int](rows + 1), in) else null
    val items = if (layout.hasOffsets) offsets(rows) else rows
    val values = Option(layout.newValues(items)).map(readArray(_, in)).orNull
    val children = Layout.childTypes(dataType).map(read(_, items, in)).toArray
    new HostColumn(dataType, rows, values, offsets, validity, children)
  }

  private def writeArray(array: AnyRef, bytes: Int, out: ByteBuffer): Unit = {
    val start = out.position()
    array match {
      case longs: Array[Long] => out.asLongBuffer.put(longs, 0, bytes / 8)
      case doubles: Array[Double] => out.asDoubleBuffer.put(doubles, 0, bytes / 8)
      case ints: Array[Int] => out.asIntBuffer.put(ints, 0, bytes / 4)
      case floats: Array[Float] => out.asFloatBuffer.put(floats, 0, bytes / 4)
      case shorts: Array[Short] => out.asShortBuffer.put(shorts, 0, bytes / 2)
      case _ => out.put(array.asInstanceOf[Array[Byte]], 0, bytes)
    }
    out.position(start + bytes)
  }

  private def readArray[T <: AnyRef](array: T, in: ByteBuffer): T = {
    val bytes = array match {
      case longs: Array[Long] => 8 * in.asLongBuffer.get(longs).position()
      case doubles: Array[Double] => 8 * in.asDoubleBuffer.get(doubles).position()
      case ints: Array[Int] => 4 * in.asIntBuffer.get(ints).position()
      case floats: Array[Float] => 4 * in.asFloatBuffer.get(floats).position()
      case shorts: Array[Short] => 2 * in.asShortBuffer.get(shorts).position()
      case _ => in.slice.get(array.asInstanceOf[Array[Byte]]).position()
    }
    in.position(in.position() + bytes)
    array
  }
}
