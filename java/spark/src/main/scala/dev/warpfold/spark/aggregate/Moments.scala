package dev.warpfold.spark.aggregate

import org.apache.spark.sql.types.{DoubleType, LongType, StructType}

import dev.warpfold.GroupByAggregation
import dev.warpfold.spark.data.{ColumnBuilder, HostColumn}

/** The variances and standard deviations, whose buffers are a count, a mean and M2, as doubles. */
private[aggregate] object Moments {
  private val Summary =
    new StructType().add("count", LongType).add("mean", DoubleType).add("m2", DoubleType)

  def apply(merges: Boolean): Lowering =
    if (merges) {
      val merge = Request(Source.Made(summarise), GroupByAggregation.mergeM2(), Summary)
      Lowering(Seq(merge), results => toBuffers(Summary.indices.map(results.head.field)))
    } else {
      val moments = Seq(GroupByAggregation.mean(), GroupByAggregation.M2())
      Lowering(Sums.CountOfValues +: moments.map(Request(Source.Own(0), _, DoubleType)), toBuffers)
    }

  private def summarise(buffers: Seq[HostColumn]): HostColumn = {
    val counts = buffers.head.doubles
    val whole = ColumnBuilder.build(LongType, buffers.head.rows) { to => row =>
      to.putLong(row, counts(row).toLong)
    }
    HostColumn.struct(Summary, null, whole +: buffers.tail: _*)
  }

  private def toBuffers(summary: Seq[HostColumn]): Seq[HostColumn] = {
    val counts = summary.head
    val asDoubles = ColumnBuilder.build(DoubleType, counts.rows) { to => row =>
      to.putDouble(row, if (counts.isNullAt(row)) 0 else counts.getLong(row).toDouble)
    }
    asDoubles +: summary.tail.map(Sums.zeroForNull)
  }
}
