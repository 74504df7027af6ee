package dev.warpfold.spark.steps

import java.time.ZoneId
import java.util.Locale

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.execution.ScalarSubquery
import org.apache.spark.sql.types._

import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.plan.{Errors, Refusal, Unshared}
import dev.warpfold.spark.steps.Nodes._
import dev.warpfold.spark.shim.{Quirks, Shim}

/**
 * Spark's expressions as the library's, by an allow-list. A translation gives Spark's very value or
 * raises an error, and raises one wherever Spark may. After an error Spark's own code decides.
 *
 * Logarithms and powers are left out, since their last bits differ: a key that two tasks computed
 * in two ways would make two groups.
 */
final private[steps] class Translation(input: Seq[Attribute], zone: ZoneId) {
  import Translation._

  /** Throws a [[Refusal]]. A subquery is null here, and a literal by the time that it runs. */
  def apply(expression: Expression): Node = translate(expression, MostDepth)

  private def translate(expression: Expression, room: Int): Node = {
    def unless(condition: Boolean) = if (!condition) throw refusal(expression)
    def arguments = expression.children.map(translate(_, room - 1))
    def first = translate(expression.children.head, room - 1)
    def ofFlat(name: String) = {
      unless(expression.children.forall(of => Layout.isFlat(of.dataType)))
      call(name, arguments: _*)
    }
    def declared(mode: EvalMode.Value, function: Node) =
      node("declared", typeOf(expression.dataType), Modes(mode), function)
    def ofNumbers(mode: EvalMode.Value, name: String) = {
      unless(expression.children.forall(isNumber))
      declared(mode, ofFlat(name))
    }

    Refusal.unless(room > 0, s"an expression is over $MostDepth deep")
    Refusal.checkTypes(Seq(expression))
    expression match {
      case attribute: Attribute => column(input.indexWhere(_.exprId == attribute.exprId))
      case _: Literal | _: ScalarSubquery =>
        Refusal.unless(Layout.isFlat(expression.dataType), "a nested constant is not supported")
        literal(constant(expression).orNull, expression.dataType)
      case _: Alias | _: Unshared | _: TaggingExpression => first
      case timed: TimeZoneAwareExpression if readsOtherZone(timed) =>
        throw Refusal(s"${timed.prettyName} is in another time zone than the session's")
      case cast: Cast if cast.child.dataType == cast.dataType => first
      case Intervals.Translated(make) => make(translate(_, room - 1))
      case cast: Cast =>
        val (from, to) = (cast.child.dataType, cast.dataType)
        Refusal.unless(
          Convertible.exists(is => is(from) && is(to)),
          s"a cast from ${from.sql} to ${to.sql} is not supported")
        declared(cast.evalMode, node("cast", typeOf(to), first))
      case arithmetic: BinaryArithmetic if operatorOf(arithmetic).nonEmpty =>
        val (mode, name) = operatorOf(arithmetic).get
        unless(!arithmetic.left.dataType.isInstanceOf[DecimalType] || isExact(arithmetic))
        ofNumbers(mode, name)
      case _: UnaryMinus | _: Abs =>
        unless(digitsOf(expression).forall(_.precision <= MostSignedDigits))
        ofNumbers(EvalMode.ANSI, if (expression.isInstanceOf[Abs]) "abs" else "negate")
      case _: Floor => ofNumbers(EvalMode.ANSI, "floor")
      case _: Ceil => ofNumbers(EvalMode.ANSI, "ceil")
      case round: Round =>
        unless(hasUsualPlaces(round))
        ofNumbers(EvalMode.fromBoolean(round.ansiEnabled), "round")
      case round: BRound =>
        unless(hasUsualPlaces(round))
        ofNumbers(EvalMode.fromBoolean(round.ansiEnabled), "bround")
      case count: BitwiseCount =>
        val of = count.child.dataType
        if (of == LongType || Quirks.countsBitsAsLong(of)) ofFlat("bit_count")
        else {
          val own = literal((1L << 8 * Layout.of(of).width) - 1, LongType)
          call("bit_count", call("&", node("cast", typeOf(LongType), first), own))
        }
      case check: CheckOverflowInSum =>
        unless(check.child.dataType == check.dataType)
        // A null stands for an overflow.
        val failure = node("cast", typeOf(check.dataType), literal(Double.MaxValue, DoubleType))
        if (check.nullOnOverflow) first else call("coalesce", first, failure)
      case _: BloomFilterMightContain => ofFlat("might_contain")
      case in: In =>
        unless(in.list.nonEmpty)
        ofFlat("in")
      case in: InSet =>
        val of = in.child.dataType
        // Spark's set tells the two zeros apart.
        unless(in.hset.nonEmpty && Layout.isFlat(of) && of != FloatType && of != DoubleType)
        call("in", first +: in.hset.toList.map(literal(_, of)): _*)
      case _: IsNull => call("is_null", first)
      case _: IsNotNull => call("is_not_null", first)
      case like: Like =>
        // To Spark, the replacement character also matches any bytes that are not UTF-8.
        unless(constant(like.right).exists(!_.toString.contains(Replacement)))
        call("like", arguments :+ text(like.escapeChar.toString): _*)
      case concat: Concat =>
        unless(concat.children.nonEmpty)
        ofFlat("concat")
      case trunc: TruncDate =>
        call("trunc", first, text(unitOf(trunc.format).getOrElse(throw refusal(trunc))))
      case trunc: TruncTimestamp =>
        val unit = unitOf(trunc.format).getOrElse(throw refusal(trunc))
        // Releases differ over a midnight that comes twice.
        unless(zone.getRules.isFixedOffset || Shim.sparkRelease == "4.3" || !LongUnits(unit))
        call("date_trunc", translate(trunc.timestamp, room - 1), text(unit))
      case hash: HashExpression[_] if Plain.contains(hash.getClass) =>
        unless(hash.seed == Steps.HashSeed)
        ofFlat(Plain(hash.getClass))
      case field: GetStructField =>
        val names = field.childSchema.map(_.name)
        unless(names.count(_ == names(field.ordinal)) == 1)
        call("field", first, text(names(field.ordinal)))
      case struct: CreateNamedStruct =>
        unless(struct.valExprs.forall(value => Layout.isFlat(value.dataType)))
        val fields = struct.dataType.zip(struct.valExprs).map { case (field, value) =>
          node("alias", field.name, translate(value, room - 1))
        }
        call("struct", fields: _*)
      case _ => ofFlat(Plain.getOrElse(expression.getClass, throw Refusal.ofFunction(expression)))
    }
  }

  private def readsOtherZone(timed: TimeZoneAwareExpression) =
    (timed +: timed.children).exists(_.dataType == TimestampType) &&
      !timed.timeZoneId.map(DateTimeUtils.getZoneId).contains(zone)
}

private[steps] object Translation {
  private val MostDepth = 200
  private val Replacement = 0xfffd.toChar

  /** Spark rounds a decimal to this many digits when it changes its sign. */
  private val MostSignedDigits = 34

  private val Modes =
    Map(EvalMode.ANSI -> "ansi", EvalMode.LEGACY -> "legacy", EvalMode.TRY -> "try")

  /** The functions whose arguments are their children, and that have no mode. */
  private val Plain = Map[Class[_], String](
    classOf[EqualTo] -> "=",
    classOf[EqualNullSafe] -> "<=>",
    classOf[LessThan] -> "<",
    classOf[LessThanOrEqual] -> "<=",
    classOf[GreaterThan] -> ">",
    classOf[GreaterThanOrEqual] -> ">=",
    classOf[And] -> "and",
    classOf[Or] -> "or",
    classOf[Not] -> "not",
    classOf[IsNaN] -> "is_nan",
    classOf[If] -> "case",
    classOf[CaseWhen] -> "case",
    classOf[Coalesce] -> "coalesce",
    classOf[Least] -> "least",
    classOf[Greatest] -> "greatest",
    classOf[Sqrt] -> "sqrt",
    classOf[BitwiseAnd] -> "&",
    classOf[BitwiseOr] -> "|",
    classOf[BitwiseXor] -> "^",
    classOf[BitwiseNot] -> "bit_not",
    classOf[ShiftLeft] -> "shift_left",
    classOf[ShiftRight] -> "shift_right",
    classOf[ShiftRightUnsigned] -> "shift_right_unsigned",
    classOf[StartsWith] -> "starts_with",
    classOf[EndsWith] -> "ends_with",
    classOf[Contains] -> "contains",
    classOf[Length] -> "length",
    classOf[Substring] -> "substring",
    classOf[StringTrim] -> "trim",
    classOf[StringTrimLeft] -> "ltrim",
    classOf[StringTrimRight] -> "rtrim",
    classOf[Year] -> "year",
    classOf[Quarter] -> "quarter",
    classOf[Month] -> "month",
    classOf[WeekOfYear] -> "week",
    classOf[DayOfMonth] -> "day",
    classOf[DayOfYear] -> "day_of_year",
    classOf[DayOfWeek] -> "day_of_week",
    classOf[WeekDay] -> "weekday",
    classOf[Hour] -> "hour",
    classOf[Minute] -> "minute",
    classOf[Second] -> "second",
    classOf[DateAdd] -> "date_add",
    classOf[DateSub] -> "date_sub",
    classOf[DateDiff] -> "date_diff",
    classOf[UnixDate] -> "unix_date",
    classOf[UnixMicros] -> "unix_micros",
    classOf[UnixSeconds] -> "unix_seconds",
    classOf[SecondsToTimestamp] -> "timestamp_seconds",
    classOf[UnscaledValue] -> "unscaled_value",
    classOf[NormalizeNaNAndZero] -> "normalise",
    classOf[Murmur3Hash] -> "hash",
    classOf[XxHash64] -> "xxhash64"
  )

  /** A cast is within one of these sets of types. */
  private val Convertible = Seq[DataType => Boolean](
    of => of.isInstanceOf[NumericType] || of == BooleanType,
    Set[DataType](DateType, TimestampType, TimestampNTZType),
    Set[DataType](TimestampType, LongType),
    Set[DataType](StringType, BinaryType)
  )

  private val LongUnits = Set("week", "month", "quarter", "year")
  private val Units = LongUnits ++ Set("day", "hour", "minute", "second", "millisecond")
  private val Abbreviations =
    Map("yyyy" -> "year", "yy" -> "year", "mon" -> "month", "mm" -> "month", "dd" -> "day")

  private def refusal(function: Expression) = {
    val types = function.children.map(_.dataType.sql).distinct.mkString(" and ")
    Refusal(s"this use of ${function.prettyName}, on $types, is not supported")
  }

  private def constant(expression: Expression): Option[Any] = expression match {
    case literal: Literal => Option(literal.value)
    case _ => None
  }

  private def unitOf(format: Expression) = constant(format)
    .map(_.toString.toLowerCase(Locale.ROOT))
    .map(name => Abbreviations.getOrElse(name, name))
    .filter(Units)

  private def hasUsualPlaces(round: RoundBase) = constant(round.right).exists {
    case places: Int => Math.abs(places.toLong) <= Errors.MostPlaces
    case _ => false
  }

  private def isNumber(value: Expression) = value.dataType.isInstanceOf[NumericType]

  private def digitsOf(value: Expression) =
    Some(value.dataType).collect { case decimal: DecimalType => decimal }

  private def operatorOf(arithmetic: BinaryArithmetic) = Some(arithmetic).collect {
    case add: Add => (add.evalMode, "+")
    case subtract: Subtract => (subtract.evalMode, "-")
    case multiply: Multiply => (multiply.evalMode, "*")
    case divide: Divide => (divide.evalMode, "/")
    case divide: IntegralDivide => (divide.evalMode, "div")
    case remainder: Remainder => (remainder.evalMode, "%")
    case pmod: Pmod => (pmod.evalMode, "pmod")
  }

  /** Whether Spark's result of two decimals is the exact one, rounded once. */
  private def isExact(arithmetic: BinaryArithmetic): Boolean = {
    val (left, right) = (digitsOf(arithmetic.left).get, digitsOf(arithmetic.right).get)
    val quotientDigits = left.precision - left.scale + right.scale
    arithmetic match {
      case _: Multiply =>
        left.precision + right.precision <= DecimalType.MAX_PRECISION || Quirks.roundsDecimalsOnce
      case _: Divide => Quirks.roundsDecimalsOnce
      case _: IntegralDivide => quotientDigits <= Decimal.MAX_LONG_DIGITS
      case _: Remainder => quotientDigits <= DecimalType.MAX_PRECISION
      case _: Pmod => false
      case _ => true
    }
  }
}
