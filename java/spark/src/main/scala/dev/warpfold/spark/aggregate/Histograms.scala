package dev.warpfold.spark.aggregate

import java.nio.ByteBuffer

import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.Platform

import dev.warpfold.GroupByAggregation
import dev.warpfold.spark.data._

/**
 * As in Spark a group keeps each value with its count, so its memory follows its distinct values.
 * Spark's buffer has a length and a row for each, and then -1.
 */
final private[aggregate] class Histograms(valueType: DataType) {
  private val histogramType = Histograms.typeOf(valueType)
  private val entryType = histogramType.elementType.asInstanceOf[StructType]
  private val EntryBytes = 28

  /** @param tidy changes the values in place, before they are read */
  def lower(merges: Boolean, tidy: HostColumn => Unit = _ => ())(
      evaluate: HostColumn => HostColumn): Lowering = {
    val request =
      if (merges) Request(Source.Made(decode), GroupByAggregation.mergeHistogram(), histogramType)
      else Request(Source.Own(0), GroupByAggregation.histogram(), histogramType)
    def tidied(results: Seq[HostColumn]) = {
      tidy(results.head.children(0).children(0))
      results.head
    }
    Lowering(
      Seq(request),
      buffers = None,
      Some(r => Seq(encode(tidied(r)))),
      Some(r => evaluate(tidied(r))))
  }

  private def encode(histograms: HostColumn): HostColumn = {
    val (entries, offsets) = (histograms.children(0), histograms.offsets)
    val (toUnsafe, entry) = (UnsafeProjection.create(entryType), new BatchRow(entries.children))
    // A row has three words, and then any wide decimal, or any string padded to a word.
    val more =
      if (Seq(Layout.Wide, Layout.Strings).contains(Layout.of(valueType))) entries.size else 0
    val most = EntryBytes.toLong * entries.rows + more + 4L * histograms.rows
    val out = ByteBuffer.allocate(Math.toIntExact(most))
    val ends = new Array[Int](histograms.rows + 1)
    Loop(histograms.rows) { group =>
      var index = offsets(group)
      while (index < offsets(group + 1)) {
        entry.moveTo(index)
        if (!entry.isNullAt(0)) {
          val row = toUnsafe(entry)
          out
            .putInt(row.getSizeInBytes)
            .put(row.getBaseObject.asInstanceOf[Array[Byte]], 0, row.getSizeInBytes)
        }
        index += 1
      }
      ends(group + 1) = out.putInt(-1).position()
    }
    new HostColumn(BinaryType, histograms.rows, out.array, ends, null, Array.empty)
  }

  private def decode(columns: Seq[HostColumn]): HostColumn = {
    val (buffers, row) = (columns.head, new UnsafeRow(2))
    val (values, counts) = (new ColumnBuilder(valueType), new ColumnBuilder(LongType))
    Seq(values, counts).foreach(_.reserve((buffers.valueBytes / EntryBytes).toInt))
    val (in, ends) = (ByteBuffer.wrap(buffers.bytes), new Array[Int](buffers.rows + 1))
    Loop(buffers.rows) { group =>
      var at = buffers.offsets(group)
      var index = ends(group)
      while (in.getInt(at) >= 0) {
        row.pointTo(buffers.bytes, Platform.BYTE_ARRAY_OFFSET + at + 4L, in.getInt(at))
        values.put(index, row, 0)
        counts.putLong(index, row.getLong(1))
        at += 4 + row.getSizeInBytes
        index += 1
      }
      ends(group + 1) = index
    }
    val entries =
      HostColumn.struct(entryType, null, Seq(values, counts).map(_.result(ends.last)): _*)
    new HostColumn(histogramType, buffers.rows, null, ends, null, Array(entries))
  }
}

private[aggregate] object Histograms {
  def typeOf(valueType: DataType): ArrayType =
    ArrayType(new StructType().add("value", valueType).add("count", LongType))
}
