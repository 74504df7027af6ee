package dev.warpfold.spark.aggregate

import java.nio.ByteBuffer

import org.apache.spark.sql.catalyst.expressions.aggregate.ApproximatePercentile
import org.apache.spark.sql.catalyst.util.{ArrayData, QuantileSummaries}
import org.apache.spark.sql.types._

import dev.warpfold.{ColumnVector, GroupByAggregation}
import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.runtime.Scope

/**
 * `percentile_approx`. The library's state is values with weights, and a slack: at most
 * so many more rows are below a value than the weights before it say. Spark's buffer is a header
 * and then samples of a double, its weight, and how much higher its rank may be.
 */
final private[aggregate] class Summaries(function: ApproximatePercentile) {
  import Summaries._

  private val valueType = function.child.dataType
  private val accuracy = function.accuracyExpression.eval().asInstanceOf[Number].intValue

  private val fractions = function.percentageExpression.eval() match {
    case array: ArrayData => array.toDoubleArray()
    case one => Array(one.asInstanceOf[Double])
  }

  def lower(merges: Boolean, isFinal: Boolean): Lowering = {
    Refusal.checkTypes(Seq(function.child))
    Refusal.unless(fractions.nonEmpty, "percentile_approx has no percentage")
    val held = if (merges) DoubleType else valueType
    def request(finishes: Boolean) = Request(
      if (merges) Decoded else Source.Own(0),
      GroupByAggregation
        .approxQuantile(accuracy, fractions: _*)
        .inStage(Lowering.stage(merges, finishes)),
      if (!finishes) stateOf(held) else if (fractions.length > 1) ArrayType(held) else held
    )
    Lowering(
      request(finishes = false).copy(refine = ascending) +: Seq(request(finishes = true)).filter(
        _ => isFinal),
      buffers = None,
      Some(results => Seq(encode(results.head))),
      Some(results => finished(results.last))
    )
  }

  private def encode(states: HostColumn): HostColumn = {
    val (lists, slacks) = (states.children(0), states.children(1).longs)
    val Array(values, weights) = lists.children(0).children: @unchecked
    val (doubles, out) =
      (asDoubles(values), new Bytes(SampleBytes * values.rows + HeaderBytes * states.rows))
    val ends = new Array[Int](states.rows + 1)
    Loop(states.rows) { group =>
      val (start, length, slack) = (lists.offsets(group), lists.lengthAt(group), slacks(group))
      var (count, samples) = (0L, 0)
      Loop(length)(i => count += weights.longs(start + i))
      out.room(HeaderBytes).putInt(QuantileSummaries.defaultCompressThreshold)
      val place = out.buffer.putDouble(1d / accuracy).putLong(count).putInt(0).position() - 4
      Loop(length) { i =>
        // Spark takes half of the largest weight for its error, so a common value is repeated.
        var left = weights.longs(start + i)
        var (weight, doubt) = (Math.min(left, slack + 1), slack + 1 - Math.min(left, slack + 1))
        while (left > 0) {
          out.room(SampleBytes).putDouble(doubles(start + i)).putLong(weight).putLong(doubt)
          left -= weight
          samples += 1
          weight = Math.min(left, Math.max(count / accuracy, 1))
          doubt = 0
        }
      }
      ends(group + 1) = out.buffer.putInt(place, samples).position()
    }
    new HostColumn(BinaryType, states.rows, out.buffer.array, ends, null, Array.empty)
  }

  /** As in Spark, a value comes by way of a double. */
  private def finished(found: HostColumn): HostColumn = {
    val values = if (fractions.length > 1) found.children(0) else found
    val doubles = asDoubles(values)
    val typed = ColumnBuilder.build(valueType, values.rows) { to => row =>
      if (values.isNullAt(row)) to.putNull(row) else put(to, row, doubles(row))
    }
    val offsets =
      if (fractions.length > 1) found.offsets else Array.range(0, found.rows + 1)
    if (function.dataType == valueType) typed
    else new HostColumn(function.dataType, found.rows, null, offsets, found.validity, Array(typed))
  }

  private def put(to: ColumnBuilder, row: Int, value: Double): Unit = Layout.of(valueType) match {
    case _ if valueType.isInstanceOf[DecimalType] => to.putDecimal(row, Decimal(value))
    case Layout.Bytes => to.putByte(row, value.toByte)
    case Layout.Shorts => to.putShort(row, value.toShort)
    case Layout.Ints => to.putInt(row, value.toInt)
    case Layout.Longs => to.putLong(row, value.toLong)
    case Layout.Floats => to.putFloat(row, value.toFloat)
    case _ => to.putDouble(row, value)
  }
}

private object Summaries {
  private val HeaderBytes = 24
  private val SampleBytes = 24

  private def entryOf(values: DataType) =
    new StructType().add("value", values).add("weight", LongType)

  private def stateOf(values: DataType) =
    new StructType().add("entries", ArrayType(entryOf(values))).add("slack", LongType)

  private def ascending(states: ColumnVector): ColumnVector = Scope { scope =>
    val Seq(entries, slacks) =
      Seq(0, 1).map(at => scope.own(states.getChildColumnView(at))): @unchecked
    ColumnVector.makeStruct(scope.own(entries.listSortRows(false, false)), slacks)
  }

  final private class Bytes(expected: Int) {
    var buffer: ByteBuffer = ByteBuffer.allocate(expected)

    def room(bytes: Int): ByteBuffer = {
      if (buffer.remaining < bytes) {
        val grown = java.util.Arrays.copyOf(buffer.array, Math.multiplyExact(buffer.capacity, 2))
        buffer = ByteBuffer.wrap(grown).position(buffer.position())
      }
      buffer
    }
  }

  private def asDoubles(values: HostColumn): Array[Double] =
    (values.dataType, values.values) match {
      case (_, doubles: Array[Double]) => doubles
      case (of: DecimalType, _) =>
        Array.tabulate(values.rows) { row =>
          if (values.isNullAt(row)) 0 else values.getDecimal(row, of.precision, of.scale).toDouble
        }
      case (_, numbers) =>
        val doubles = new Array[Double](values.rows)
        numbers match {
          case longs: Array[Long] => Loop(values.rows)(row => doubles(row) = longs(row).toDouble)
          case ints: Array[Int] => Loop(values.rows)(row => doubles(row) = ints(row).toDouble)
          case floats: Array[Float] => Loop(values.rows)(row => doubles(row) = floats(row).toDouble)
          case shorts: Array[Short] => Loop(values.rows)(row => doubles(row) = shorts(row).toDouble)
          case _ => Loop(values.rows)(row => doubles(row) = values.getByte(row).toDouble)
        }
        doubles
    }

  private val Decoded = Source.Made { columns =>
    val (buffers, in) = (columns.head, ByteBuffer.wrap(columns.head.bytes))
    val most = (buffers.valueBytes / SampleBytes).toInt
    val (values, weights) = (new Array[Double](most), new Array[Long](most))
    val (slacks, ends) = (new Array[Long](buffers.rows), new Array[Int](buffers.rows + 1))
    var count = 0
    Loop(buffers.rows) { group =>
      in.position(buffers.offsets(group) + HeaderBytes - 4)
      Loop(in.getInt) { i =>
        val value = in.getDouble
        val weight = in.getLong
        val doubt = in.getLong
        if (i == 0 || java.lang.Double.compare(values(count - 1), value) != 0) {
          slacks(group) = Math.max(slacks(group), weight + doubt - 1)
          values(count) = value
          count += 1
        }
        weights(count - 1) += weight
      }
      ends(group + 1) = count
    }
    val entries = HostColumn.struct(
      entryOf(DoubleType),
      null,
      HostColumn.flat(DoubleType, count, values, null),
      HostColumn.flat(LongType, count, weights, null))
    val lists =
      new HostColumn(ArrayType(entries.dataType), buffers.rows, null, ends, null, Array(entries))
    HostColumn.struct(
      stateOf(DoubleType),
      null,
      lists,
      HostColumn.flat(LongType, buffers.rows, slacks, null))
  }
}
