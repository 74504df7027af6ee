package dev.warpfold.spark.window

import scala.collection.mutable

import org.apache.spark.sql.types.{DataType, DecimalType}

import dev.warpfold._
import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.runtime.Scope

/** Makes a window's calls on a table that is in order. All that it makes belongs to the scope. */
final private[window] class WindowCalls(window: LoweredWindow, sorted: Table, scope: Scope) {
  private val columns = mutable.ArrayBuffer.tabulate(window.staged.size)(sorted.getColumn)
  private val searched = mutable.Map.empty[Frame, (ColumnVector, ColumnVector)]
  private val widened = mutable.Map.empty[Int, Int]

  /** Numbers the runs of rows that tie, so that no other step need know the order's types. */
  private lazy val peers = runsOf(window.keys ++ window.order.map(_.column))

  private lazy val groups = runsOf(window.keys)

  def results: Seq[ColumnVector] = of(window.calls.map(_._1))

  def of(calls: Seq[Call]): Seq[ColumnVector] = {
    val (framed, ranks) = (calls.collect { case call: Call.Framed => call }, calls.filter(isRank))
    val (inRows, inRanges) = framed.partition { call =>
      call.frame.isInstanceOf[Frame.Rows] || call.frame.isInstanceOf[Frame.Between]
    }
    val made = run(inRows)(overWindow)((table, all) => grouped(table).aggregateWindows(all: _*)) ++
      run(inRanges)(overWindow)((table, all) => grouped(table).aggregateWindowsOverRanges(all: _*))
    calls.map((made ++ ranked(ranks)).toMap)
  }

  private def isRank(call: Call) = !call.isInstanceOf[Call.Framed]

  private def grouped(table: Table) = table.groupBy(window.keys: _*)

  private def ranked(calls: Seq[Call]): Seq[(Call, ColumnVector)] = {
    def request(call: Call) = {
      val aggregation = call match {
        case Call.Rank => GroupByScanAggregation.rank()
        case Call.DenseRank => GroupByScanAggregation.denseRank()
        case _ => GroupByScanAggregation.percentRank()
      }
      (groups, aggregation.onColumn(peers))
    }
    run(calls)(request) { (table, all) =>
      table.groupBy(WindowCalls.Sorted, groups).scan(all.map(_._2): _*)
    }
  }

  /** One call to the backend, whose results are the last columns of its table. */
  private def run[C <: Call, R](calls: Seq[C])(request: C => R)(
      operation: (Table, Seq[R]) => Table): Seq[(Call, ColumnVector)] =
    if (calls.isEmpty) Nil
    else {
      val requests = calls.map(request).toList
      val results = scope.own(operation(scope.own(new Table(columns.toList: _*)), requests))
      val first = results.getNumberOfColumns - calls.size
      calls.zipWithIndex.map { case (call, index) => (call, results.getColumn(first + index)) }
    }

  private def overWindow(call: Call.Framed): AggregationOverWindow = {
    def policy(includes: Boolean) = if (includes) NullPolicy.INCLUDE else NullPolicy.EXCLUDE
    val aggregation = call match {
      case count: Call.Count => RollingAggregation.count(policy(count.countsNulls))
      // Where Spark would not wrap, a Limit has ruled out an overflow.
      case _: Call.Sum => RollingAggregation.sum(OverflowMode.WRAP)
      case Call.Extreme(_, _, true) => RollingAggregation.max()
      case _: Call.Extreme => RollingAggregation.min()
      case Call.Moment(_, _, Statistic.Variance) => RollingAggregation.variance(0)
      case Call.Moment(_, _, Statistic.Skewness) => RollingAggregation.skewness()
      case _: Call.Moment => RollingAggregation.kurtosis()
      case Call.ExtremeBy(_, _, _, true) => RollingAggregation.maxBy(TieBreak.LAST)
      case _: Call.ExtremeBy => RollingAggregation.minBy(TieBreak.LAST)
      case regression: Call.Regression => RollingAggregation.regression(regression.of)
      case nth: Call.Nth => RollingAggregation.nth(nth.place, policy(!nth.ignoresNulls))
      case Call.Shift(_, offset, None) =>
        if (offset < 0) RollingAggregation.lag(-offset) else RollingAggregation.lead(offset)
      case Call.Shift(_, offset, Some(defaults)) =>
        if (offset < 0) RollingAggregation.lag(-offset, columns(defaults))
        else RollingAggregation.lead(offset, columns(defaults))
    }
    val applied = call match {
      case Call.Sum(values, _, total: DecimalType) =>
        aggregation.onColumn(widen(values, Layout.backendType(total)))
      case paired: Call.Paired => aggregation.onColumns(paired.column, paired.second)
      case _ => aggregation.onColumn(call.column)
    }
    val options = optionsOf(call.frame).minPeriods(if (call.isInstanceOf[Call.Count]) 0 else 1)
    applied.overWindow(scope.own(options.build()))
  }

  private def optionsOf(frame: Frame): WindowOptions.Builder = {
    val options = WindowOptions.builder()
    def bounded(preceding: Option[Scalar], following: Option[Scalar]) = {
      preceding.fold(options.unboundedPreceding())(bound => options.preceding(scope.own(bound)))
      following.fold(options.unboundedFollowing())(bound => options.following(scope.own(bound)))
    }
    frame match {
      // The backend counts the current row among those preceding.
      case Frame.Rows(from, to) =>
        bounded(from.map(rows => Scalar.fromInt(1 - rows)), to.map(Scalar.fromInt(_)))
      case between: Frame.Between =>
        val (preceding, following) = searched.getOrElseUpdate(between, search(between))
        options.window(preceding, following)
      case Frame.Peers(isOpenBefore, isOpenAfter) =>
        if (isOpenBefore) options.unboundedPreceding() else options.currentRowPreceding()
        if (isOpenAfter) options.unboundedFollowing() else options.currentRowFollowing()
        options.orderByColumnIndex(peers)
      case Frame.Range(from, to) =>
        val order = window.order.head
        val orderType = window.staged(order.column).dataType
        val back = from.map(distance => BigDecimal.exact(distance.bigDecimal.negate))
        bounded(back.map(scalar(_, orderType)), to.map(scalar(_, orderType)))
        options.orderByColumnIndex(order.column)
        if (order.isAscending) options else options.orderByDescending()
    }
  }

  /**
   * How far each row's frame reaches before and after it. A later row may have an earlier bound, as
   * at the end of a month, but as in Spark neither end of a frame moves back.
   */
  private def search(frame: Frame.Between): (ColumnVector, ColumnVector) = {
    val order = window.order.head
    def table(value: Int) = scope.own(new Table(columns(groups), columns(value)))
    def find(bound: Option[Int], isEnd: Boolean) = {
      val (rows, wanted) = (table(order.column), table(bound.getOrElse(order.column)))
      val by = OrderByArg.asc(0) +: bound.toList.map(_ => order.of(1))
      scope.own(if (isEnd) rows.upperBound(wanted, by: _*) else rows.lowerBound(wanted, by: _*))
    }
    def ascending(places: ColumnVector) = scope.own(places.scan(ScanAggregation.max()))
    val ends = ascending(find(frame.to, isEnd = true))
    val starts = ascending(scope.own(find(frame.from, isEnd = false).minNullAware(ends)))
    val one = scope.own(Scalar.fromInt(1))
    val next = scope.own(ColumnVector.sequence(one, one, sorted.getRowCount.toInt))
    (scope.own(next.sub(starts)), scope.own(ends.sub(next)))
  }

  private def scalar(distance: BigDecimal, orderType: DataType): Scalar =
    (Layout.of(orderType), orderType) match {
      case (Layout.Longs, decimal: DecimalType) =>
        Scalar.fromDecimal(-decimal.scale, distance.toLong)
      case (_, decimal: DecimalType) =>
        Scalar.fromDecimal(-decimal.scale, distance.bigDecimal.toBigInteger)
      case (Layout.Bytes, _) => Scalar.fromByte(distance.toByte)
      case (Layout.Shorts, _) => Scalar.fromShort(distance.toShort)
      case (Layout.Ints, _) => Scalar.fromInt(distance.toInt)
      case (Layout.Longs, _) => Scalar.fromLong(distance.toLong)
      case _ => Scalar.fromDouble(distance.toDouble)
    }

  /** The backend's sum of decimals has their own type. */
  private def widen(column: Int, to: DType): Int =
    if (columns(column).getType == to) column
    else widened.getOrElseUpdate(column, add(columns(column).castTo(to, OverflowMode.THROW)))

  private def runsOf(keys: Seq[Int]): Int = Scope { brief =>
    if (keys.isEmpty) {
      add(ColumnVector.fromScalar(brief.own(Scalar.fromInt(1)), sorted.getRowCount.toInt))
    } else {
      val rows = brief.own(ColumnVector.makeStruct(keys.map(columns): _*))
      add(rows.scan(ScanAggregation.denseRank()))
    }
  }

  private def add(column: ColumnVector): Int = {
    columns += scope.own(column)
    columns.size - 1
  }
}

private object WindowCalls {
  private val Sorted = GroupByOptions.builder().withKeysSorted(true).build()
}
