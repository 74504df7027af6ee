package dev.warpfold.spark.aggregate

import java.util.Arrays
import java.util.Arrays.copyOfRange

import org.apache.spark.sql.types._

import dev.warpfold.GroupByAggregation
import dev.warpfold.spark.aggregate.PackedValues.{Buffers, Parts, WordBytes}
import dev.warpfold.spark.data._

/**
 * A [[PackedPercentile]] in the backend. The partial stage counts each group's values. The final
 * stage adds up the counted ones. It only joins the listed ones, unless they repeat so often from
 * one buffer to another that counting them takes less room.
 */
final private[aggregate] class PackedPercentiles(function: PackedPercentile) {
  private val keys = new SortKeys(function.child.dataType)
  private val listsType = ArrayType(LongType)
  private val countedType = Histograms.typeOf(LongType)

  private lazy val (hashes, repeats) = (new RowHashes, new Repeats)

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
        Some(evaluate),
        watch = findRepeats)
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

  private def findRepeats(groups: Seq[HostColumn], columns: Seq[HostColumn]): Unit = {
    val buffers = new Buffers(columns.head)
    hashes.foreach(groups, buffers.rows) { (run, start, count) =>
      Loop(count) { i =>
        val parts = buffers(start + i)
        repeats.add(run(i), parts.listed)(at => buffers.words.get(parts.firstListed + at))
      }
    }
  }

  /** How many of a buffer's listed values stay so. The rest lie just before its counted ones. */
  private def stayListed: Parts => Int =
    if (repeats.exceed(PackedValues.CountedWords)) _ => 0 else _.listed

  private def listed(columns: Seq[HostColumn]): HostColumn = {
    val (ends, values) = new Buffers(columns.head).joined(stayListed, _.firstListed)
    new HostColumn(listsType, columns.head.rows, null, ends, null, Array(longs(values)))
  }

  private def counted(columns: Seq[HostColumn]): HostColumn = {
    val (buffers, kept) = (new Buffers(columns.head), stayListed)
    val (ends, values) =
      buffers.joined(of => of.listed - kept(of) + of.counted, of => of.firstListed + kept(of))
    val counts = new Array[Long](values.length)
    Arrays.fill(counts, 1L)
    Loop(buffers.rows) { row =>
      val parts = buffers(row)
      buffers.copy(parts.firstCount, parts.counted, counts, ends(row + 1) - parts.counted)
    }
    val entries = HostColumn.struct(countedType.elementType, null, longs(values), longs(counts))
    new HostColumn(countedType, buffers.rows, null, ends, null, Array(entries))
  }

  private def longs(values: Array[Long]) = HostColumn.flat(LongType, values.length, values, null)
}
