package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.types.{DoubleType, LongType, StructType}

import dev.warpfold.{GroupByAggregation, RegressionStatistic}
import dev.warpfold.spark.data.{ColumnBuilder, HostColumn}

/** The central moments of values and of pairs. Their buffers are doubles, with a count first. */
private[spark] object Moments {
  private def counted(names: String*) =
    names.foldLeft(new StructType().add("count", LongType))(_.add(_, DoubleType))

  private val Summary = counted("mean", "m2")
  private val HigherSummary = counted("mean", "m2", "lost", "m3", "m4")
  private val Pair = new StructType().add("x", DoubleType).add("y", DoubleType)
  private val PairSummary = counted("xMean", "yMean", "xM2", "yM2", "cross", "xLost", "yLost")

  /** Where a [[PairSummary]] has each of a correlation's buffers. A covariance has the first four. */
  private val PairBuffers = Seq(0, 1, 2, 5, 3, 4)

  /** A slope's are a covariance's of x and y, and then a variance's of x. */
  private val SlopeBuffers = Seq(0, 1, 2, 5, 0, 1, 3)

  /** Where a [[HigherSummary]] has each of a kurtosis' buffers. The others have the first few. */
  private val Buffers = Seq(0, 1, 2, 4, 5)

  def ofValues(function: AggregateFunction, merges: Boolean): Lowering = {
    val places = Buffers.take(function.aggBufferAttributes.size)
    val (form, order) = if (places.size > Summary.size) (HigherSummary, 4) else (Summary, 2)
    val summaries = Source.Made { buffers =>
      val known = places.zip(buffers).toMap.withDefault(_ => doubles(buffers.head)(_ => 0))
      summarise(form, form.indices.map(known))
    }
    val request =
      if (merges) Request(summaries, GroupByAggregation.mergeM2(), form)
      else Request(Source.Own(0), GroupByAggregation.moments(order), form)
    fields(request, places)
  }

  def ofPairs(function: AggregateFunction, merges: Boolean): Lowering = {
    val places = placesOf(function)
    val source =
      if (merges) Source.Made(summarisePairs(places, _)) else Source.Fields(Pair, sidesOf(function))
    val lowering = fields(Request(source, GroupByAggregation.coMoments(), PairSummary), places)
    lowering.copy(finish = Some(function).collect { case corr: Corr => correlation(corr, _) })
  }

  /** The result of a function of pairs, given each statistic of y and x that it needs. */
  def resultOfPairs(function: DeclarativeAggregate)(
      statistic: (RegressionStatistic, Expression, Expression) => Expression): Expression = {
    import RegressionStatistic._
    val Seq(x, y) = sidesOf(function).map(function.children): @unchecked
    val parts = Seq(COUNT, AVG_X, AVG_Y, SXX, SYY, SXY)
    val buffers = function.aggBufferAttributes.zip(placesOf(function)).map { case (buffer, place) =>
      val isRead = function.evaluateExpression.references.contains(buffer)
      if (isRead) statistic(parts(place), y, x) else Literal(0d)
    }
    function match {
      case corr: Corr => correlation(corr, asBuffers(buffers))
      case _ => Lowering.evaluated(function, asBuffers(buffers))
    }
  }

  private def isSlope(function: AggregateFunction) =
    function.isInstanceOf[RegrSlope] || function.isInstanceOf[RegrIntercept]

  /** Which of its arguments are x and y. */
  private def sidesOf(function: AggregateFunction) = if (isSlope(function)) Seq(1, 0) else Seq(0, 1)

  private def placesOf(function: AggregateFunction) =
    if (isSlope(function)) SlopeBuffers else PairBuffers.take(function.aggBufferAttributes.size)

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
