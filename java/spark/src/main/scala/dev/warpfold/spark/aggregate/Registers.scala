package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.aggregate.HyperLogLogPlusPlus
import org.apache.spark.sql.types._

import dev.warpfold.GroupByAggregation
import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.Refusal

/**
 * `approx_count_distinct`. Spark's buffers are longs of ten registers each. The library has a list
 * of the registers that are not zero, each below its place.
 */
final private[aggregate] class Registers(function: HyperLogLogPlusPlus) {
  import Registers._

  private val words = function.aggBufferAttributes.size

  def lower(merges: Boolean, isFinal: Boolean): Lowering = {
    if (!Layout.isFlat(function.child.dataType)) throw Refusal.ofInput(function)
    Refusal.unless(words <= MostWords, "approx_count_distinct has over 262,144 registers")
    def request(finishes: Boolean) = Request(
      if (merges) Lists else Source.Own(0),
      GroupByAggregation
        .approxNunique(function.relativeSD)
        .inStage(Lowering.stage(merges, finishes)),
      if (finishes) LongType else ListType
    )
    Lowering(
      request(finishes = false) +: Seq(request(finishes = true)).filter(_ => isFinal),
      buffers = None,
      Some(results => toWords(results.head)),
      Some(_.last))
  }

  private def toWords(lists: HostColumn): Seq[HostColumn] = {
    val (packed, entries) = (Array.fill(words)(new Array[Long](lists.rows)), lists.children(0).ints)
    Loop(lists.rows) { group =>
      Loop(lists.lengthAt(group)) { i =>
        val entry = entries(lists.offsets(group) + i)
        val place = entry >>> Bits
        packed(place / InWord)(group) |= (entry & Mask).toLong << Bits * (place % InWord)
      }
    }
    packed.toList.map(HostColumn.flat(LongType, lists.rows, _, null))
  }
}

private object Registers {
  private val Bits = 6
  private val Mask = (1 << Bits) - 1
  private val InWord = 10
  private val MostWords = (1 << 18) / InWord + 1
  private val ListType = ArrayType(IntegerType)

  private val Lists = Source.Made { columns =>
    val (packed, rows) = (columns.map(_.longs).toArray, columns.head.rows)
    val (entries, ends) =
      (new scala.collection.mutable.ArrayBuilder.ofInt, new Array[Int](rows + 1))
    var count = 0
    Loop(rows) { group =>
      Loop(packed.length) { at =>
        var word = packed(at)(group)
        while (word != 0) {
          val slot = java.lang.Long.numberOfTrailingZeros(word) / Bits
          entries += (at * InWord + slot) << Bits | (word >>> Bits * slot).toInt & Mask
          word &= ~(Mask.toLong << Bits * slot)
          count += 1
        }
      }
      ends(group + 1) = count
    }
    val all = HostColumn.flat(IntegerType, count, entries.result(), null)
    new HostColumn(ListType, rows, null, ends, null, Array(all))
  }
}
