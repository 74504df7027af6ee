package dev.warpfold.spark.exec

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._

import dev.warpfold.{ColumnVector, DType, RoundMode}
import dev.warpfold.OverflowMode.{THROW, WRAP}
import dev.warpfold.spark.data.{HostColumn, Int128, Layout, Loop}
import dev.warpfold.spark.plan.Errors.MostPlaces
import dev.warpfold.spark.runtime.Scope
import dev.warpfold.spark.shim.Quirks

/** `round`, `bround` and `bit_count` of whole columns. Each call's first child is its input. */
object Rounding {
  def isCall(expression: Expression): Boolean =
    isExpensive(expression) || expression.isInstanceOf[BitwiseCount]

  /** Spark makes a BigDecimal for each row of these. */
  def isExpensive(expression: Expression): Boolean =
    expression.isInstanceOf[Round] || expression.isInstanceOf[BRound]

  /** The outermost calls that the backend can make. */
  def nativeCalls(expression: Expression): Seq[Expression] = expression match {
    case _: BitwiseCount => Seq(expression)
    case round: RoundBase
        if isExpensive(round) && placesOf(round).nonEmpty && unsupported(round).isEmpty =>
      Seq(round)
    // These name values that are not columns.
    case _: LambdaFunction => Nil
    case _ => expression.children.flatMap(nativeCalls)
  }

  def whyNotNative(call: Expression): String = call match {
    case round: RoundBase if placesOf(round).isEmpty =>
      s"${call.prettyName} takes from -$MostPlaces to $MostPlaces places"
    case _ =>
      unsupported(call).fold(s"${call.prettyName} is inside a lambda function") { dataType =>
        s"the type ${dataType.sql} is not supported"
      }
  }

  /** A call's argument or result may have a type that no column of its operator has. */
  private def unsupported(call: Expression): Option[DataType] =
    Seq(call.children.head, call).map(_.dataType).find(!Layout.supports(_))

  /** @throws ArithmeticException where Spark may raise an error, which is then Spark's to word */
  def apply(call: Expression, input: HostColumn): HostColumn = Scope { scope =>
    def cast(column: ColumnVector, to: DType) =
      if (column.getType == to) column else scope.own(column.castTo(to, THROW))
    val values = scope.own(input.upload())
    val result = call match {
      case round: RoundBase =>
        val mode = if (round.isInstanceOf[Round]) RoundMode.HALF_UP else RoundMode.HALF_EVEN
        val places = placesOf(round).get
        (input.dataType, round.dataType) match {
          case (from: DecimalType, to: DecimalType) =>
            val roomy = DecimalType(Math.max(from.precision, to.precision), from.scale)
            val widened = cast(values, Layout.backendType(roomy))
            val rounded = scope.own(widened.round(Math.min(places, from.scale), mode, THROW))
            cast(rounded, Layout.backendType(to))
          case _ => scope.own(values.round(places, mode, if (isChecked(round)) THROW else WRAP))
        }
      case _ =>
        val counted =
          if (Quirks.countsBitsAsLong(input.dataType)) cast(values, DType.INT64) else values
        scope.own(counted.bitCount())
    }
    checkPrecision(HostColumn.download(result, call.dataType))
  }

  private def placesOf(round: RoundBase): Option[Int] =
    Option(round.right.eval()).collect { case n: Int if Math.abs(n.toLong) <= MostPlaces => n }

  private def isChecked(round: RoundBase) = round match {
    case halfUp: Round => halfUp.ansiEnabled
    case halfEven => halfEven.asInstanceOf[BRound].ansiEnabled
  }

  /** Only the greatest precision leaves no room for a carry. */
  private def checkPrecision(column: HostColumn): HostColumn = {
    column.dataType match {
      case decimal: DecimalType if decimal.precision == DecimalType.MAX_PRECISION =>
        val range = Int128.ofDigits(decimal.precision)
        Loop(column.rows) { row =>
          val fits = range.contains(column.longs(2 * row), column.longs(2 * row + 1))
          if (!fits && !column.isNullAt(row)) throw new ArithmeticException(s"row $row overflows")
        }
      case _ =>
    }
    column
  }
}
