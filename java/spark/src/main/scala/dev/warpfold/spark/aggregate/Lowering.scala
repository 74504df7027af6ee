package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeMap, Expression}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.types._

import dev.warpfold.{AggregationStage, ColumnVector, GroupByAggregation}
import dev.warpfold.spark.data.{HostColumn, Layout}
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.shim.Quirks

/** A column for the backend, from a function's own: its input and FILTER, or its buffers. */
sealed trait Source

object Source {
  final case class Own(index: Int) extends Source
  final case class Made(make: Seq[HostColumn] => HostColumn) extends Source

  /** A struct of the function's columns at these places. */
  final case class Fields(form: StructType, places: Seq[Int]) extends Source

  /** Any column will do, to count rows. */
  case object Rows extends Source
}

/** @param refine a further step on the backend, whose result is to be closed */
final case class Request(
    source: Source,
    aggregation: GroupByAggregation,
    resultType: DataType,
    refine: ColumnVector => ColumnVector = _.incRefCount())

/**
 * One of Spark's functions in the backend's terms.
 *
 * @param buffers
 *   makes Spark's partial buffers from the results of the requests, if expressions can
 * @param buffersOnHeap
 *   does the same where there are no such expressions, or where they raise an error
 * @param result
 *   makes the final result from them instead, if no expression can
 * @param finish
 *   makes the final result from the buffers, in place of the function's own expression
 * @param watch
 *   sees the keys and the function's columns of each batch on the heap, before its sources do
 */
final case class Lowering(
    requests: Seq[Request],
    buffers: Option[Seq[Expression] => Seq[Expression]] = Some(results => results),
    buffersOnHeap: Option[Seq[HostColumn] => Seq[HostColumn]] = None,
    result: Option[Seq[HostColumn] => HostColumn] = None,
    finish: Option[Seq[Expression] => Expression] = None,
    watch: (Seq[HostColumn], Seq[HostColumn]) => Unit = (_, _) => ())

object Lowering {
  def isMerge(aggregate: AggregateExpression): Boolean =
    aggregate.mode == PartialMerge || aggregate.mode == Final

  def isFinal(aggregate: AggregateExpression): Boolean =
    aggregate.mode == Final || aggregate.mode == Complete

  /** The stage of one of the library's kinds that gives its states, or else its results. */
  def stage(merges: Boolean, finishes: Boolean): AggregationStage =
    if (finishes) { if (merges) AggregationStage.FINAL else AggregationStage.COMPLETE }
    else if (merges) AggregationStage.MERGE
    else AggregationStage.PARTIAL

  /** Spark's own expression for a result, given its buffers. */
  def evaluated(function: DeclarativeAggregate, buffers: Seq[Expression]): Expression = {
    val values = AttributeMap(function.aggBufferAttributes.zip(buffers))
    function.evaluateExpression.transformUp { case buffer: Attribute => values(buffer) }
  }

  def isOfPairs(function: AggregateFunction): Boolean = function match {
    case _: Corr | _: CovPopulation | _: CovSample | _: RegrR2 | _: RegrSXY => true
    case _: RegrSlope | _: RegrIntercept => Quirks.regressesPairs
    case _ => false
  }

  /** Takes a function whose inputs are staged, and touches no backend. Throws a [[Refusal]]. */
  def of(aggregate: AggregateExpression): Lowering = {
    val (function, merges) = (aggregate.aggregateFunction, isMerge(aggregate))
    def alike(aggregation: GroupByAggregation) =
      Lowering(Seq(Request(Source.Own(0), aggregation, function.dataType)))
    def isFlat = Layout.isFlat(function.dataType)
    def pick(place: Int, ignoresNulls: Boolean) =
      Picks.at(place, function.dataType, ignoresNulls, merges || aggregate.filter.nonEmpty)
    function match {
      case count: Count => Sums.count(count, merges)
      case sum: Sum => Sums.sum(sum, merges)
      case average: Average => Sums.average(average, merges)
      case _: VariancePop | _: VarianceSamp | _: StddevPop | _: StddevSamp | _: Skewness |
          _: Kurtosis | _: RegrReplacement =>
        Moments.ofValues(function, merges)
      case _ if isOfPairs(function) => Moments.ofPairs(function, merges)
      case _: Min => if (isFlat) alike(GroupByAggregation.min()) else Extremes.ofNested(function)
      case _: Max => if (isFlat) alike(GroupByAggregation.max()) else Extremes.ofNested(function)
      case _: MinBy | _: MaxBy => Extremes.by(function)
      case pivot: PivotFirst => Pivots.lower(pivot, merges)
      case mode: Mode => Modes.lower(mode, merges)
      case count: HyperLogLogPlusPlus => new Registers(count).lower(merges, isFinal(aggregate))
      case percentile: ApproximatePercentile =>
        new Summaries(percentile).lower(merges, isFinal(aggregate))
      case _: BitAndAgg => alike(GroupByAggregation.bitAnd())
      case _: BitOrAgg => alike(GroupByAggregation.bitOr())
      case _: BitXorAgg => alike(GroupByAggregation.bitXor())
      case first: First => pick(0, first.ignoreNulls)
      case any: AnyValue => pick(0, any.ignoreNulls)
      case last: Last => pick(-1, last.ignoreNulls)
      case list: CollectList => Collections.list(list, merges)
      case set: CollectSet => Collections.set(set, merges)
      case percentile: Percentile => new Percentiles(percentile).lower(merges, isFinal(aggregate))
      case packed: PackedPercentile => new PackedPercentiles(packed).lower(merges)
      case _ => throw Refusal.ofFunction(function)
    }
  }
}
