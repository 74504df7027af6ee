package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.execution.ScalarSubquery
import org.apache.spark.sql.types._

/** Which expressions can raise an error. Any that is not known to be safe is taken to. */
object Errors {
  def mayRaise(expression: Expression): Boolean = expression.exists(!isSafe(_))

  /** Given its children's values. */
  private def isSafe(node: Expression): Boolean = node match {
    case _: Attribute | _: Literal | _: Alias | _: ScalarSubquery | _: Unshared => true
    case _: BinaryComparison | _: In | _: InSet | _: IsNull | _: IsNotNull | _: IsNaN => true
    case _: And | _: Or | _: Not | _: If | _: CaseWhen | _: Coalesce => true
    case _: Least | _: Greatest | _: GetStructField | _: CreateNamedStruct => true
    case _: BitwiseAnd | _: BitwiseOr | _: BitwiseXor | _: BitwiseNot | _: BitwiseCount => true
    case _: UnscaledValue | _: NormalizeNaNAndZero | _: KnownFloatingPointNormalized => true
    case _: Sqrt | _: Exp | _: Log | _: Pow => true
    case _: Year | _: Month | _: DayOfMonth | _: Length | _: Upper | _: Lower | _: Substring => true
    case _: Quarter | _: DayOfYear | _: DayOfWeek | _: WeekDay | _: DateDiff => true
    case _: StartsWith | _: EndsWith | _: Contains | _: String2TrimExpression => true
    case made: MakeDecimal => made.nullOnOverflow
    case cast: Cast => isSafeCast(cast)
    case round: Round => isSafeRounding(round, round.ansiEnabled)
    case round: BRound => isSafeRounding(round, round.ansiEnabled)
    case abs: Abs => !abs.failOnError && isNumber(abs) || hasRoom(abs)
    case minus: UnaryMinus => !minus.failOnError && isNumber(minus) || hasRoom(minus)
    case add: Add => add.evalMode == EvalMode.LEGACY && isNumber(add) || hasRoom(add)
    case less: Subtract => less.evalMode == EvalMode.LEGACY && isNumber(less) || hasRoom(less)
    case times: Multiply => times.evalMode == EvalMode.LEGACY || hasRoom(times)
    case over: Divide => over.evalMode == EvalMode.LEGACY || isNotZero(over.right) && hasRoom(over)
    case rest: Remainder => rest.evalMode == EvalMode.LEGACY || isNotZero(rest.right)
    case _ => false
  }

  private def isNumber(value: Expression) = value.dataType.isInstanceOf[NumericType]

  /** A decimal result has the digits for any operands, unless they were cut to the most. */
  private def hasRoom(result: Expression) = result.dataType match {
    case decimal: DecimalType => decimal.precision < DecimalType.MAX_PRECISION
    case other => other == FloatType || other == DoubleType
  }

  private def isNotZero(divisor: Expression) = divisor match {
    case Literal(decimal: Decimal, _) => !decimal.isZero
    case Literal(number: Number, _) => number.doubleValue != 0
    case _ => false
  }

  private def isSafeCast(cast: Cast) =
    isNumber(cast.child) && isNumber(cast) &&
      (!cast.ansiEnabled || cast.dataType == DoubleType ||
        Cast.canUpCast(cast.child.dataType, cast.dataType))

  private def isSafeRounding(round: RoundBase, isAnsi: Boolean) =
    Some(round.right.eval())
      .collect { case n: Int if Math.abs(n.toLong) <= MostPlaces => n }
      .exists { places =>
        hasRoom(round) || !round.dataType.isInstanceOf[DecimalType] && (places >= 0 || !isAnsi)
      }

  /** Past this a double has no digits, and far past it Spark raises errors of its own. */
  final val MostPlaces = 400
}
