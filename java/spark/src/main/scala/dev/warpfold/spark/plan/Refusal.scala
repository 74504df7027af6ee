package dev.warpfold.spark.plan

import scala.util.control.NoStackTrace

import org.apache.spark.sql.catalyst.expressions.Expression

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.Layout

/** Why an operator stays with Spark. It is thrown while planning, and never reaches a user. */
final case class Refusal(reason: String) extends Exception(reason) with NoStackTrace

object Refusal {
  def unless(condition: Boolean, reason: => String): Unit = if (!condition) throw Refusal(reason)

  def unlessOn(settings: Settings, operator: String): Unit =
    settings.switchedOff(operator).foreach(setting => throw Refusal(s"$setting is false"))

  def checkTypes(expressions: Seq[Expression]): Unit = expressions.map(_.dataType).foreach {
    dataType => unless(Layout.supports(dataType), s"the type ${dataType.sql} is not supported")
  }

  def ofFunction(function: Expression): Refusal =
    Refusal(s"the function ${function.prettyName} is not supported")

  def ofInput(function: Expression): Refusal = Refusal(
    s"${function.prettyName} of ${function.children.head.dataType.sql} is not supported")
}
