package dev.warpfold.spark.aggregate

import java.util.Arrays.copyOfRange

import org.apache.spark.sql.types._

import dev.warpfold.GroupByAggregation
import dev.warpfold.spark.aggregate.PackedValues.{Parts, WordBytes}
import dev.warpfold.spark.data._

/**
 * A [[PackedPercentile]] in the backend. The partial stage counts each group's values. The final
 * stage only joins the listed ones, and adds up the counted ones.
 */
final private[aggregate] class PackedPercentiles(function: PackedPercentile) {
  private val keys = new SortKeys(function.child.dataType)
  private val listsType = ArrayType(LongType)
  private val countedType = Histograms.typeOf(LongType)

  def lower(merges: Boolean): Lowering =
    if (merges) {
      val requests = Seq(
        Request(Source.Made(listed), GroupByAggregation.mergeLists(), listsType),
        Request(Source.Made(counted), GroupByAggregation.mergeHistogram(), countedType)
          .copy(refine = _.listSortRows(false, false))
      )
      Lowering(
        requests,
        buffers = None,
        Some(results => Seq(encode(merged(results).toArray))),
        Some(evaluate))
    } else {
      val histograms = Histograms.typeOf(function.child.dataType)
      Lowering(
        Seq(Request(Source.Own(0), GroupByAggregation.histogram(), histograms)),
        buffers = None,
        Some(results => Seq(encode(tallied(results.head).toArray))))
    }

  private def tallied(histograms: HostColumn): Iterator[PackedValues] = {
    val Array(values, counts) = histograms.children(0).children: @unchecked
    val all = keys.ofColumn(values)
    Iterator.tabulate(histograms.rows) { group =>
      val (start, end) = (histograms.offsets(group), histograms.offsets(group + 1))
      val nullAt = if (values.hasNull) (start until end).find(values.isNullAt) else None
      def valid(from: Array[Long]) = {
        val own = copyOfRange(from, start, end - nullAt.size)
        for (at <- nullAt if at < end - 1) own(at - start) = from(end - 1)
        own
      }
      PackedValues.ofCounts(valid(all), valid(counts.longs))
    }
  }

  private def merged(results: Seq[HostColumn]): Iterator[PackedValues] = {
    val (lists, histograms) = (results.head, results.last)
    val Array(values, counts) = histograms.children(0).children: @unchecked
    Iterator.tabulate(lists.rows) { group =>
      def own(of: HostColumn, elements: HostColumn) =
        copyOfRange(elements.longs, of.offsets(group), of.offsets(group + 1))
      new PackedValues(
        own(lists, lists.children(0)),
        own(histograms, values),
        own(histograms, counts))
    }
  }

  private def evaluate(results: Seq[HostColumn]): HostColumn = {
    val groups = merged(results)
    Percentiles.column(function.fractions, results.head.rows) { _ =>
      groups.next().percentiles(function.fractions, keys)
    }
  }

  private def encode(groups: Array[PackedValues]): HostColumn = {
    val ends = groups.scanLeft(0)((end, group) => Math.addExact(end, group.words * WordBytes))
    val bytes = new Array[Byte](ends.last)
    val out = PackedValues.wordsOf(bytes)
    groups.foreach(_.writeTo(out))
    new HostColumn(BinaryType, groups.length, bytes, ends, null, Array.empty)
  }

  private def listed(columns: Seq[HostColumn]): HostColumn = {
    val (ends, values) = joined(columns.head)(_.listed, _.firstListed)
    new HostColumn(listsType, columns.head.rows, null, ends, null, Array(values))
  }

  private def counted(columns: Seq[HostColumn]): HostColumn = {
    val (ends, values) = joined(columns.head)(_.counted, _.firstCounted)
    val (_, counts) = joined(columns.head)(_.counted, _.firstCount)
    val entries = HostColumn.struct(countedType.elementType, null, values, counts)
    new HostColumn(countedType, columns.head.rows, null, ends, null, Array(entries))
  }

  /** One part of each buffer, end to end, and where each ends. */
  private def joined(buffers: HostColumn)(size: Parts => Int, first: Parts => Int) = {
    val (words, offsets) = (PackedValues.wordsOf(buffers.bytes), buffers.offsets)
    def partsOf(row: Int) = new Parts(words, offsets(row) / WordBytes, offsets(row + 1) / WordBytes)
    val ends = new Array[Int](buffers.rows + 1)
    Loop(buffers.rows)(row => ends(row + 1) = ends(row) + size(partsOf(row)))
    val values = new Array[Long](ends.last)
    Loop(buffers.rows) { row =>
      words.position(first(partsOf(row)))
      words.get(values, ends(row), ends(row + 1) - ends(row))
    }
    (ends, HostColumn.flat(LongType, values.length, values, null))
  }
}
