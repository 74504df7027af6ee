package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{Corr, DeclarativeAggregate}
import org.apache.spark.sql.types.{DoubleType, LongType, StructType}

import dev.warpfold.GroupByAggregation
import dev.warpfold.spark.data.{ColumnBuilder, HostColumn}

/** The variances, covariances and correlation. Their buffers are doubles, with a count first. */
private[aggregate] object Moments {
  private def counted(names: String*) =
    names.foldLeft(new StructType().add("count", LongType))(_.add(_, DoubleType))

  private val Summary = counted("mean", "m2")
  private val Pair = new StructType().add("x", DoubleType).add("y", DoubleType)
  private val PairSummary = counted("xMean", "yMean", "xM2", "yM2", "cross", "xLost", "yLost")

  /** Where a [[PairSummary]] has each of a correlation's buffers. A covariance has the first four. */
  private val PairBuffers = Seq(0, 1, 2, 5, 3, 4)

  def ofValues(merges: Boolean): Lowering =
    if (merges) {
      val summaries = Source.Made(summarise(Summary, _))
      fields(Request(summaries, GroupByAggregation.mergeM2(), Summary), Summary.indices)
    } else {
      val moments = Seq(GroupByAggregation.mean(), GroupByAggregation.M2())
      val requests = Sums.CountOfValues +: moments.map(Request(Source.Own(0), _, DoubleType))
      Lowering(requests, Some(asBuffers))
    }

  def ofPairs(bufferCount: Int, merges: Boolean): Lowering = {
    val source = if (merges) Source.Made(summarisePairs) else Source.Fields(Pair)
    fields(
      Request(source, GroupByAggregation.coMoments(), PairSummary),
      PairBuffers.take(bufferCount))
  }

  /**
   * Before 4.3, Spark's `corr` of a constant divides by zero, or else by what its own rounding left.
   * Ours leaves nothing, and must not fail where Spark may finish.
   */
  def resultOf(function: DeclarativeAggregate): Expression = function match {
    case _: Corr =>
      val buffers = function.aggBufferAttributes
      val hasConstant = EqualTo(new Multiply(buffers(4), buffers(5)), Literal(0d))
      val isUndefined = And(GreaterThan(buffers.head, Literal(1d)), hasConstant)
      If(isUndefined, Literal(null, DoubleType), function.evaluateExpression)
    case _ => function.evaluateExpression
  }

  private def fields(request: Request, places: Seq[Int]) =
    Lowering(Seq(request), Some(results => asBuffers(places.map(GetStructField(results.head, _)))))

  private def asBuffers(parts: Seq[Expression]): Seq[Expression] =
    (Cast(parts.head, DoubleType) +: parts.tail).map(Sums.orZero)

  private def summarise(form: StructType, buffers: Seq[HostColumn]): HostColumn = {
    val counts = buffers.head.doubles
    val whole = ColumnBuilder.build(LongType, buffers.head.rows) { to => row =>
      to.putLong(row, counts(row).toLong)
    }
    HostColumn.struct(form, null, whole +: buffers.tail: _*)
  }

  private def summarisePairs(buffers: Seq[HostColumn]): HostColumn = {
    val cross = buffers(3)
    def doubles(value: Int => Double) =
      ColumnBuilder.build(DoubleType, cross.rows)(to => row => to.putDouble(row, value(row)))
    // A covariance keeps no M2s, and one of 0 would say that there are no products.
    lazy val standIn = doubles(row => Math.abs(cross.getDouble(row)))
    val (m2s, zeros) = (Seq(4, 5).map(buffers.lift(_).getOrElse(standIn)), doubles(_ => 0))
    summarise(PairSummary, buffers.take(3) ++ m2s ++ Seq(cross, zeros, zeros))
  }
}
