package dev.warpfold.spark.aggregate

import java.nio.ByteBuffer

import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.catalyst.expressions.aggregate.Percentile
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.Platform

import dev.warpfold.GroupByAggregation
import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.shim.Quirks

/**
 * `percentile` and `median`. As in Spark a group keeps each value with its count, so its memory
 * follows its distinct values. Spark's buffer has a length and a row for each, and then -1.
 */
final private[aggregate] class Percentiles(function: Percentile) {
  private val valueType = function.child.dataType
  private val entryType = new StructType().add("value", valueType).add("count", LongType)
  private val histogramType = ArrayType(entryType)

  def lower(merges: Boolean, isFinal: Boolean): Lowering = {
    val frequency = function.frequencyExpression
    if (!valueType.isInstanceOf[NumericType]) throw Refusal.ofInput(function)
    Refusal.checkTypes(Seq(function.child))
    Refusal.unless(
      frequency.foldable && frequency.eval() == 1L && !function.reverse,
      "a percentile with frequencies or in descending order is not supported")
    val request =
      if (merges) Request(Source.Made(decode), GroupByAggregation.mergeHistogram(), histogramType)
      else Request(Source.Own(0), GroupByAggregation.histogram(), histogramType)
    Lowering(
      Seq(if (isFinal) request.copy(refine = _.listSortRows(false, false)) else request),
      buffers = None,
      Some(results => Seq(encode(results.head))),
      Some(results => evaluate(results.head))
    )
  }

  private def encode(histograms: HostColumn): HostColumn = {
    val (entries, offsets) = (histograms.children(0), histograms.offsets)
    val (toUnsafe, entry) = (UnsafeProjection.create(entryType), new BatchRow(entries.children))
    val entryBytes = 4L + 24 + (if (Layout.of(valueType) == Layout.Wide) 16 else 0)
    val out = ByteBuffer.allocate(Math.toIntExact(entryBytes * entries.rows + 4L * histograms.rows))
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
    Seq(values, counts).foreach(_.reserve((buffers.valueBytes / 28).toInt))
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

  /** Takes histograms whose values ascend, with any null last. */
  private def evaluate(histograms: HostColumn): HostColumn = {
    val entries = histograms.children(0)
    val (values, totals) = (new BatchRow(entries.children), entries.children(1).longs)
    val fractions = function.percentageExpression.eval() match {
      case array: ArrayData => array.toDoubleArray()
      case one => Array(one.asInstanceOf[Double])
    }
    def valueAt(index: Int) = {
      values.moveTo(index)
      values.get(0, valueType)
    }
    ColumnBuilder.build(function.dataType, histograms.rows) { to => group =>
      val (start, stop) = (histograms.offsets(group), histograms.offsets(group + 1))
      val end = if (stop > start && entries.children(0).isNullAt(stop - 1)) stop - 1 else stop
      Loop(end - start - 1)(i => totals(start + i + 1) += totals(start + i))
      def ranked(rank: Double) = {
        val found = java.util.Arrays.binarySearch(totals, start, end, rank.toLong + 1)
        valueAt(if (found < 0) -found - 1 else found)
      }
      def percentile(fraction: Double) = {
        val position = (totals(end - 1) - 1).toDouble * fraction
        val (low, high) = (ranked(Math.floor(position)), ranked(Math.ceil(position)))
        if (low == high) toDouble(low)
        else Quirks.interpolate(toDouble(low), toDouble(high), position)
      }
      if (end == start || fractions.isEmpty) to.putNull(group)
      else if (function.dataType == DoubleType) to.putDouble(group, percentile(fractions.head))
      else to.putArray(group, new GenericArrayData(fractions.map(percentile)))
    }
  }

  private def toDouble(value: AnyRef): Double = value match {
    case decimal: Decimal => decimal.toDouble
    case number => number.asInstanceOf[Number].doubleValue
  }
}
