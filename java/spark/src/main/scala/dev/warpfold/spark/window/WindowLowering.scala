package dev.warpfold.spark.window

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.util.DateTimeConstants.MICROS_PER_DAY
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.types._

import dev.warpfold.RegressionStatistic
import dev.warpfold.spark.aggregate.{Lowering, Moments}
import dev.warpfold.spark.data.{Identity, Layout}
import dev.warpfold.spark.plan.{Errors, Refusal}
import dev.warpfold.spark.shim.Shim

/** Makes a [[LoweredWindow]], or throws a [[Refusal]]. */
final private[window] class WindowLowering(
    input: Seq[Attribute],
    partitionSpec: Seq[Expression],
    orderSpec: Seq[SortOrder],
    zone: String) {
  private val staged = mutable.ArrayBuffer[Expression](input: _*)
  private val calls = mutable.LinkedHashMap.empty[Call, Attribute]
  private val limits = mutable.LinkedHashSet.empty[Limit]

  def lower(expressions: Seq[NamedExpression], sortOrder: Seq[SortOrder]): LoweredWindow = {
    Refusal.checkTypes(expressions)
    val keys = partitionSpec.map(stage)
    def lowered(order: Seq[SortOrder]) = order.toList.map { by =>
      // Spark moves only the outermost nulls, where the backend moves those inside a value too.
      Refusal.unless(
        Layout.isFlat(by.dataType) || by.nullOrdering == by.direction.defaultNullOrdering,
        "the order moves the nulls of a nested column")
      Order(stage(by.child), by.direction == Ascending, by.nullOrdering == NullsFirst)
    }
    val (order, sort) = (lowered(orderSpec), lowered(sortOrder))
    val results = input ++ expressions.map(_.transformDown { case window: WindowExpression =>
      valueOf(window.windowFunction, window.windowSpec.frameSpecification)
    })
    // The backend counts the rows of a column, and there may be none.
    if (staged.isEmpty) stage(Literal.TrueLiteral)
    Refusal.checkTypes(staged.toList)
    Refusal.unless(
      staged.forall(_.deterministic) && results.forall(_.deterministic),
      "the window has a nondeterministic function")
    LoweredWindow(
      input.toList,
      staged.toList,
      keys.toList,
      order,
      sort,
      calls.toList,
      results.toList,
      limits.toList)
  }

  private def valueOf(function: Expression, frame: WindowFrame): Expression = function match {
    case _: RowNumber => rowCount(Frame.SoFar)
    case _: Rank => call(Call.Rank, IntegerType)
    case _: DenseRank => call(Call.DenseRank, IntegerType)
    case _: PercentRank => call(Call.PercentRank, DoubleType)
    case _: CumeDist =>
      val reached = rowCount(Frame.Peers(isOpenBefore = true, isOpenAfter = false))
      new Divide(Cast(reached, DoubleType), Cast(rowCount(Frame.Whole), DoubleType))
    case tile: NTile => tileOf(tile.buckets)
    case shift: FrameLessOffsetWindowFunction => shifted(shift)
    case nth: NthValue =>
      val place = nth.offset.eval().asInstanceOf[Int] - 1
      picked(nth.input, frameOf(frame), place, nth.ignoreNulls)
    case aggregate: AggregateExpression =>
      Refusal.unless(!aggregate.isDistinct, "DISTINCT is not supported in a window")
      val function = aggregate.aggregateFunction
      aggregated(aggregate.filter.fold(function)(filtered(function, _)), frameOf(frame))
    case _ => throw Refusal.ofFunction(function)
  }

  /** Its inputs are null where the filter is not true. */
  private def filtered(function: AggregateFunction, filter: Expression): AggregateFunction = {
    val readsNulls = function match {
      case first: First => !first.ignoreNulls
      case last: Last => !last.ignoreNulls
      case _ => false
    }
    Refusal.unless(
      !readsNulls,
      s"${function.prettyName} with a FILTER is not supported in a window")
    val inputs = function.children.map(input => If(filter, input, Literal(null, input.dataType)))
    function.withNewChildren(inputs).asInstanceOf[AggregateFunction]
  }

  private def aggregated(function: AggregateFunction, frame: Frame): Expression = {
    def argument = function.children.head
    def count(values: Expression) = call(Call.Count(stage(values), frame, false), IntegerType)
    def moment(of: Statistic) = call(Call.Moment(stage(argument), frame, of), DoubleType)
    def shape(of: Statistic) = {
      // Spark says what a constant gives, as of one row with no M2.
      val buffers = Cast(count(argument), DoubleType) +: Seq.fill(4)(Literal(0d))
      Coalesce(Seq(moment(of), evaluated(function.asInstanceOf[DeclarativeAggregate], buffers: _*)))
    }
    def extremeBy(order: Expression, isMax: Boolean) =
      call(Call.ExtremeBy(stage(argument), stage(order), frame, isMax), argument.dataType)
    def extreme(isMax: Boolean) =
      if (!Layout.isFlat(argument.dataType)) extremeBy(argument, isMax)
      else call(Call.Extreme(stage(argument), frame, isMax), argument.dataType)
    function match {
      case Count(values) =>
        val counted = values.filter(_.nullable) match {
          case Seq() => rowCount(frame)
          case Seq(column: Attribute) => count(column)
          case several =>
            val areValid = several.map(IsNotNull).reduce(And)
            count(If(areValid, Literal.TrueLiteral, Literal(null, BooleanType)))
        }
        Cast(counted, LongType)
      case sum: Sum =>
        total(sum, sum.dataType, frame, Shim.current.evalMode(sum) == EvalMode.LEGACY)
      case average: Average =>
        val sum = total(average, average.aggBufferAttributes.head.dataType, frame, wraps = false)
        val sumOrZero = Coalesce(Seq(sum, Literal.default(sum.dataType)))
        evaluated(average, sumOrZero, Cast(count(argument), LongType))
      case _: VariancePop | _: VarianceSamp | _: StddevPop | _: StddevSamp | _: RegrReplacement =>
        val values = Cast(count(argument), DoubleType)
        val m2 = new Multiply(moment(Statistic.Variance), values)
        evaluated(function.asInstanceOf[DeclarativeAggregate], values, Literal(0d), m2)
      case _: Skewness => shape(Statistic.Skewness)
      case _: Kurtosis => shape(Statistic.Kurtosis)
      case _: Min => extreme(isMax = false)
      case _: Max => extreme(isMax = true)
      case _: MinBy | _: MaxBy =>
        checkIsSimple(argument)
        extremeBy(function.children.last, function.isInstanceOf[MaxBy])
      case ofPairs: DeclarativeAggregate if Lowering.isOfPairs(function) =>
        function.children.foreach(checkIsSimple)
        Moments.resultOfPairs(ofPairs) { (statistic, y, x) =>
          val result = if (statistic == RegressionStatistic.COUNT) LongType else DoubleType
          call(Call.Regression(stage(y), stage(x), frame, statistic), result)
        }
      case first: First => picked(argument, frame, 0, first.ignoreNulls)
      case last: Last => picked(argument, frame, -1, last.ignoreNulls)
      case _ => throw Refusal(s"the function ${function.prettyName} is not supported in a window")
    }
  }

  private def total(of: AggregateFunction, sumType: DataType, frame: Frame, wraps: Boolean) = {
    val values = of.children.head
    val column = sumType match {
      case DoubleType if values.dataType != DoubleType => stage(Cast(values, DoubleType))
      case DoubleType | LongType | _: DecimalType | _: DayTimeIntervalType => stage(values)
      case _ => throw Refusal.ofInput(of)
    }
    // Any other total has room for as many rows as a column can have.
    val mayOverflow = sumType match {
      case decimal: DecimalType => decimal.precision == DecimalType.MAX_PRECISION
      case _: DayTimeIntervalType => true
      case _ => values.dataType == LongType && sumType == LongType && !wraps
    }
    if (mayOverflow) limits += Limit(column, greatest(sumType), isOfTotal = true)
    call(Call.Sum(column, frame, sumType), sumType)
  }

  private def evaluated(function: DeclarativeAggregate, buffers: Expression*) =
    Lowering.evaluated(function, buffers)

  private def picked(values: Expression, frame: Frame, place: Int, ignoresNulls: Boolean) = {
    checkIsSimple(values)
    call(Call.Nth(stage(values), frame, place, ignoresNulls), values.dataType)
  }

  private def shifted(shift: FrameLessOffsetWindowFunction): Expression = {
    Seq(shift.input, shift.default).foreach(checkIsSimple)
    val offset = Option(shift.offset.eval()).collect {
      case rows: Int if rows > Int.MinValue => rows
    }
    Refusal.unless(offset.nonEmpty, s"the offset of ${shift.prettyName} is out of range")
    val hasDefault = !shift.default.foldable || shift.default.eval() != null
    if (!shift.ignoreNulls) {
      val defaults = if (hasDefault) Some(stage(shift.default)) else None
      call(Call.Shift(stage(shift.input), offset.get, defaults), shift.dataType)
    } else {
      Refusal.unless(
        shift.default.foldable && offset.get != 0,
        s"${shift.prettyName} with IGNORE NULLS takes a constant default and an offset other than 0")
      val (frame, place) =
        if (offset.get > 0) (Frame.Rows(Some(1), None), offset.get - 1)
        else (Frame.Rows(None, Some(-1)), offset.get)
      val found =
        call(Call.Nth(stage(shift.input), frame, place, ignoresNulls = true), shift.dataType)
      if (hasDefault) Coalesce(Seq(found, shift.default)) else found
    }
  }

  /** Spark evaluates these for only some rows, so an error in another row must not be raised. */
  private def checkIsSimple(values: Expression): Unit = {
    val isWidened = Some(values).collect { case cast: Cast =>
      cast.child.children.isEmpty && Cast.canUpCast(cast.child.dataType, cast.dataType)
    }
    Refusal.unless(
      values.children.isEmpty || isWidened.contains(true) || !Errors.mayRaise(values),
      s"${values.sql} would be evaluated for rows that Spark skips")
  }

  /** The first `rows % buckets` buckets have one row more than the others. */
  private def tileOf(buckets: Expression): Expression = {
    def long(number: Expression) = Cast(number, LongType)
    val (rows, count, one) = (long(rowCount(Frame.Whole)), long(buckets), Literal(1L))
    val before = new Subtract(long(rowCount(Frame.SoFar)), one)
    val (size, larger) = (new IntegralDivide(rows, count), new Remainder(rows, count))
    val index = If(
      LessThan(before, new Multiply(larger, new Add(size, one))),
      new IntegralDivide(before, new Add(size, one)),
      new IntegralDivide(new Subtract(before, larger), size))
    Cast(new Add(index, one), IntegerType)
  }

  private def rowCount(frame: Frame) = call(Call.Count(0, frame, countsNulls = true), IntegerType)

  private def frameOf(frame: WindowFrame): Frame = {
    val SpecifiedWindowFrame(kind, lower, upper) = frame.asInstanceOf[SpecifiedWindowFrame]
    def bound[T](of: Expression, here: T)(distance: Expression => T): Option[T] = of match {
      case UnboundedPreceding | UnboundedFollowing => None
      case CurrentRow => Some(here)
      case _ => Some(distance(of))
    }
    if (lower == UnboundedPreceding && upper == UnboundedFollowing) Frame.Whole
    else if (kind == RowFrame) Frame.Rows(bound(lower, 0)(inRows), bound(upper, 0)(inRows))
    else if (Seq(lower, upper).forall(_.isInstanceOf[SpecialFrameBoundary])) {
      Frame.Peers(lower == UnboundedPreceding, upper == UnboundedFollowing)
    } else if (Seq(lower, upper).exists(isUneven)) {
      Frame.Between(
        bound(lower, stage(orderSpec.head.child))(reach),
        bound(upper, stage(orderSpec.head.child))(reach))
    } else {
      val zero = BigDecimal(0)
      Frame.Range(bound(lower, zero)(alongOrder), bound(upper, zero)(alongOrder))
    }
  }

  /** Spark adds a row's index to this in an int. */
  private def inRows(bound: Expression): Int = bound.eval() match {
    case rows: Int if Math.abs(rows.toLong) <= Int.MaxValue / 2 => rows
    case other => throw Refusal(s"a frame of $other rows is not supported")
  }

  /** Whether it reaches further from some rows than from others. */
  private def isUneven(bound: Expression) = (orderSpec.head.dataType, bound.dataType) match {
    case (DateType | TimestampType | TimestampNTZType, _: YearMonthIntervalType) => true
    case (TimestampType, _: DayTimeIntervalType) =>
      !DateTimeUtils.getZoneId(zone).getRules.isFixedOffset
    case _ => false
  }

  /** The column of the values at which each row's frame ends. */
  private def reach(bound: Expression): Int = {
    val order = orderSpec.head
    Refusal.unless(bound.eval() != null, "a range of NULL is not supported")
    val distance = if (order.direction == Ascending) bound else new UnaryMinus(bound)
    stage((order.dataType, bound.dataType) match {
      case (DateType, _: YearMonthIntervalType) => DateAddYMInterval(order.child, distance)
      case (_, _: YearMonthIntervalType) =>
        TimestampAddYMInterval(order.child, distance, Some(zone))
      case (TimestampType | TimestampNTZType, _: DayTimeIntervalType) =>
        Shim.current.later(order.child, distance, zone)
      case _ =>
        throw Refusal(
          s"a range of ${bound.dataType.sql} over ${order.dataType.sql} is not supported")
    })
  }

  private def alongOrder(bound: Expression): BigDecimal = {
    val order = orderSpec.head.child
    def refusal = Refusal(
      s"a range of ${bound.dataType.sql} over ${order.dataType.sql} is not supported")
    val distance = (order.dataType, bound.dataType, bound.eval()) match {
      case (_, _, null) => throw refusal
      case (DoubleType, DoubleType, value: Double) if java.lang.Double.isFinite(value) =>
        BigDecimal.exact(value)
      case (decimal: DecimalType, _, value: Decimal) if bound.dataType == decimal =>
        BigDecimal.exact(value.toJavaBigDecimal.movePointRight(decimal.scale))
      case (ByteType | ShortType | IntegerType | LongType, same, value: Number)
          if same == order.dataType =>
        BigDecimal(value.longValue)
      case (DateType, IntegerType, days: Int) => BigDecimal(days)
      case (DateType, _: DayTimeIntervalType, micros: Long) => BigDecimal(micros / MICROS_PER_DAY)
      case (TimestampType | TimestampNTZType, _: DayTimeIntervalType, micros: Long) =>
        BigDecimal(micros)
      case _ => throw refusal
    }
    if (order.dataType != DoubleType) {
      val room = greatest(order.dataType) - distance.abs.toDouble
      limits += Limit(stage(order), room, isOfTotal = false)
    }
    distance
  }

  /** Of a decimal, unscaled. */
  private def greatest(dataType: DataType): Double = dataType match {
    case decimal: DecimalType => Math.pow(10, decimal.precision.toDouble) - 1
    case integer => Math.scalb(1d, 8 * Layout.of(integer).width - 1) - 1
  }

  private def call(wanted: Call, dataType: DataType): Expression =
    calls.getOrElseUpdate(wanted, AttributeReference("window", dataType)())

  private def stage(expression: Expression): Int = {
    val wanted = Identity.of(expression)
    if (!staged.exists(Identity.of(_) == wanted)) staged += expression
    staged.indexWhere(Identity.of(_) == wanted)
  }
}
