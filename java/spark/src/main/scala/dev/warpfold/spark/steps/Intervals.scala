package dev.warpfold.spark.steps

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._

import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.steps.Nodes._

/**
 * Arithmetic on intervals. In a plan they are plain integers, as in Spark's files, and become the
 * library's intervals only for a function that needs one. Any overflow raises an error.
 */
private[steps] object Intervals {
  object Translated {

    /** What makes the expression's node, given how to translate its children. */
    def unapply(expression: Expression): Option[(Expression => Node) => Node] =
      Some(expression).collect {
        case _: Add if isInterval(expression) => plain("+", expression)
        case _: Subtract if isInterval(expression) => plain("-", expression)
        case _: UnaryMinus if isInterval(expression) => plain("negate", expression)
        case _: Abs if isInterval(expression) => plain("abs", expression)
        case cast: Cast if keepsFields(cast.child.dataType, cast.dataType) => _(cast.child)
        case _: MultiplyDTInterval => typed("*", expression)
        case _: DivideDTInterval => typed("/", expression)
        case _: SubtractDates | _: SubtractTimestamps if isOfDays(expression) =>
          typed("-", expression)
        case _: ExtractANSIIntervalDays => typed("day", expression)
        case _: ExtractANSIIntervalHours => typed("hour", expression)
        case _: ExtractANSIIntervalMinutes => typed("minute", expression)
        case _ if TimestampAdditions(expression.getClass.getName) => typed("+", expression)
      }
  }

  /** Spark 4.1 renamed it. */
  private val TimestampAdditions =
    Set("TimeAdd", "TimestampAddInterval").map(s"${classOf[Add].getPackage.getName}." + _)

  private def isOfDays(value: Expression) = value.dataType.isInstanceOf[DayTimeIntervalType]

  private def isInterval(value: Expression) = Layout.isInterval(value.dataType)

  private def keepsFields(from: DataType, to: DataType) = (from, to) match {
    case (a: DayTimeIntervalType, b: DayTimeIntervalType) => a.endField <= b.endField
    case (a: YearMonthIntervalType, b: YearMonthIntervalType) => a.endField <= b.endField
    case _ => false
  }

  private def plain(name: String, function: Expression)(translate: Expression => Node) =
    call(name, function.children.map(translate): _*)

  private def typed(name: String, function: Expression)(translate: Expression => Node) = {
    val result = plain(name, function) { value =>
      if (isOfDays(value)) call("interval_of_micros", translate(value)) else translate(value)
    }
    if (isOfDays(function)) call("micros_of_interval", result) else result
  }
}
