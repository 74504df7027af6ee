package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.DataType

import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.plan.Errors.MostPlaces

/** `round`, `bround` and `bit_count`, which are worth moving a column to the backend for. */
object RoundingCalls {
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

  private def placesOf(round: RoundBase): Option[Int] =
    Option(round.right.eval()).collect { case n: Int if Math.abs(n.toLong) <= MostPlaces => n }
}
