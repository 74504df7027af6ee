package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.types.{DoubleType, LongType, StructType}

import dev.warpfold.GroupByAggregation
import dev.warpfold.spark.data.{ColumnBuilder, HostColumn}

/** The central moments of values and of pairs. Their buffers are doubles, with a count first. */
private[aggregate] object Moments {
  private def counted(names: String*) =
    names.foldLeft(new StructType().add("count", LongType))(_.add(_, DoubleType))

  private val Summary = counted("mean", "m2")
  private val HigherSummary = counted("mean", "m2", "lost", "m3", "m4")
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

  /** A slope's are a covariance's of x and y, and then a variance's of x. */
  private val SlopeBuffers = Seq(0, 1, 2, 5, 0, 1, 3)

  /** Unlike a variance's, these give a constant its very mean, so that merging leaves no M2. */
  def higher(bufferCount: Int, merges: Boolean): Lowering =
    if (merges) {
      val places = Seq(0, 1, 2, 4, 5).take(bufferCount)
      val summaries = Source.Made { buffers =>
        val known = places.zip(buffers).toMap.withDefaultValue(doubles(buffers.head)(_ => 0))
        summarise(HigherSummary, HigherSummary.indices.map(known))
      }
      fields(Request(summaries, GroupByAggregation.mergeM2(), HigherSummary), places)
    } else {
      import GroupByAggregation._
      val kinds = Seq(mean(), M2(), min(), max(), skewness(), kurtosis()).take(bufferCount + 1)
      val requests = Sums.CountOfValues +: kinds.map(Request(Source.Own(0), _, DoubleType))
      Lowering(requests, Some(results => asBuffers(fromShapes(results))))
    }

  private def fromShapes(results: Seq[Expression]): Seq[Expression] = {
    val (count, least) = (Cast(results.head, DoubleType), results(3))
    val isConstant = And(EqualTo(least, results(4)), Not(IsNaN(results(2))))
    val m2 = If(isConstant, Literal(0d), results(2))
    val variance = new Divide(m2, Greatest(Seq(count, Literal(1d))))
    def scaled(shape: Expression, by: Expression) = new Multiply(new Multiply(shape, by), m2)
    val m3 = results.lift(5).map(scaled(_, Sqrt(variance)))
    val m4 = results.lift(6).map(excess => scaled(new Add(excess, Literal(3d)), variance))
    Seq(results.head, If(isConstant, least, results(1)), m2) ++ m3 ++ m4
  }

  def ofPairs(function: AggregateFunction, merges: Boolean): Lowering = {
    val isSlope = function.isInstanceOf[RegrSlope] || function.isInstanceOf[RegrIntercept]
    val places = if (isSlope) SlopeBuffers else PairBuffers.take(function.aggBufferAttributes.size)
    val source =
      if (merges) Source.Made(summarisePairs(places, _))
      else Source.Fields(Pair, if (isSlope) Seq(1, 0) else Seq(0, 1))
    val lowering = fields(Request(source, GroupByAggregation.coMoments(), PairSummary), places)
    lowering.copy(finish = Some(function).collect { case corr: Corr => correlation(corr, _) })
  }

  /**
   * Before 4.3, Spark's `corr` of a constant divides by zero, or else by what its own rounding left.
   * Ours leaves nothing, and must not fail where Spark may finish.
   */
  private def correlation(function: Corr, buffers: Seq[Expression]): Expression = {
    val hasConstant = EqualTo(new Multiply(buffers(4), buffers(5)), Literal(0d))
    val isUndefined = And(GreaterThan(buffers.head, Literal(1d)), hasConstant)
    If(isUndefined, Literal(null, DoubleType), Lowering.evaluated(function, buffers))
  }

  private def fields(request: Request, places: Seq[Int]) =
    Lowering(Seq(request), Some(results => asBuffers(places.map(GetStructField(results.head, _)))))

  private def asBuffers(parts: Seq[Expression]): Seq[Expression] =
    parts.map(part => Sums.orZero(Cast(part, DoubleType)))

  private def summarise(form: StructType, buffers: Seq[HostColumn]): HostColumn = {
    val counts = buffers.head.doubles
    val whole = ColumnBuilder.build(LongType, buffers.head.rows) { to => row =>
      to.putLong(row, counts(row).toLong)
    }
    HostColumn.struct(form, null, whole +: buffers.tail: _*)
  }

  private def summarisePairs(places: Seq[Int], buffers: Seq[HostColumn]): HostColumn = {
    val (known, cross) = (places.zip(buffers).toMap, buffers(3))
    // A covariance keeps no M2s, and one of 0 would say that there are no products.
    lazy val standIn = doubles(cross)(row => Math.abs(cross.getDouble(row)))
    val zeros = doubles(cross)(_ => 0)
    summarise(PairSummary, (0 to 5).map(known.getOrElse(_, standIn)) ++ Seq(zeros, zeros))
  }

  private def doubles(like: HostColumn)(value: Int => Double) =
    ColumnBuilder.build(DoubleType, like.rows)(to => row => to.putDouble(row, value(row)))
}
