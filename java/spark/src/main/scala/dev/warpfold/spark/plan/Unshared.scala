package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.types.DataType

/**
 * Its child, hidden from the search for common subexpressions. A projection computes those first,
 * for each row and whatever guards them, where Spark's aggregates do so only in places.
 *
 * @param place
 *   tells equal children apart
 */
final case class Unshared(child: Expression, place: Int)
    extends UnaryExpression
    with ConditionalExpression {
  override def dataType: DataType = child.dataType
  override def eval(row: InternalRow): Any = child.eval(row)
  override def toString: String = child.toString
  override def sql: String = child.sql

  override def alwaysEvaluatedInputs: Seq[Expression] = Nil
  override def branchGroups: Seq[Seq[Expression]] = Nil
  def withNewAlwaysEvaluatedInputs(none: Seq[Expression]): ConditionalExpression = this

  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = child.genCode(ctx)

  override protected def withNewChildInternal(newChild: Expression): Expression =
    copy(child = newChild)
}

object Unshared {
  def ifFallible(value: Expression, place: Int = 0): Expression =
    if (Errors.mayRaise(value)) Unshared(value, place) else value
}
