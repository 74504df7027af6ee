package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.{HashAggregateExec, ObjectHashAggregateExec}
import org.apache.spark.sql.execution.exchange.{Exchange, ShuffleExchangeLike}
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, SortMergeJoinExec}

/**
 * What the operators above a plan count on.
 *
 * @param order
 *   whether its rows must be in the order that it claims
 * @param isLimited
 *   that a limit or a merge join may stop it before it has read all of its input
 * @param skipped
 *   that these columns are computed only for some of its rows, so the others raise no error
 * @param fileInHand
 *   that the scan below is still at the file of the row that they are given
 */
final case class Needs(
    order: Needs.Order,
    isLimited: Boolean,
    skipped: AttributeSet,
    fileInHand: Boolean) {
  import Needs._

  /** For an operator that computes each value of each row. */
  def inFull: Needs = copy(skipped = AttributeSet.empty)

  def keepsOrderOf(operator: SparkPlan): Boolean =
    order == Required || order == IfAsked && AskedOrder.mayRestOn(operator)

  def below(plan: SparkPlan, child: Int = 0): Needs = Needs(
    orderBelow(plan, child),
    isLimitedBelow(plan),
    Laziness.skippedBelow(plan, plan.children(child), skipped),
    !plan.isInstanceOf[Exchange] && (fileInHand || asksForFile(plan))
  )

  private def orderBelow(plan: SparkPlan, child: Int): Order = plan match {
    case _: ShuffleExchangeLike | _: SortExec | _: TakeOrderedAndProjectExec => Ignored
    // The order decides which rows these get as far as.
    case _: ProjectExec | _: FilterExec =>
      if (isLimited && plan.expressions.exists(Errors.mayRaise)) Required else order
    case _: BroadcastHashJoinExec if order == Ignored && !isLimited => Ignored
    case _ if order == Required || plan.requiredChildOrdering(child).nonEmpty => Required
    case _ => IfAsked
  }

  private def isLimitedBelow(plan: SparkPlan): Boolean = plan match {
    case _: Exchange | _: SortExec | _: HashAggregateExec | _: ObjectHashAggregateExec => false
    case top: TakeOrderedAndProjectExec =>
      SortOrder.orderingSatisfies(top.child.outputOrdering, top.sortOrder)
    case _: LimitExec | _: SortMergeJoinExec => true
    case _ => isLimited
  }

  private def asksForFile(plan: SparkPlan) = plan.expressions.exists(_.exists {
    case _: InputFileName | _: InputFileBlockStart | _: InputFileBlockLength => true
    case _ => false
  })
}

object Needs {
  sealed trait Order

  /** An operator above was planned for this order. */
  case object Required extends Order

  /** It matters only if the query has a sort that Spark found it could leave out. */
  case object IfAsked extends Order
  case object Ignored extends Order

  val OfResult: Needs = Needs(IfAsked, isLimited = false, AttributeSet.empty, fileInHand = false)

  /** Spark's window and sort aggregate give each group of a sorted input as soon as it ends. */
  def checkReadsAll(needs: Needs): Unit =
    Refusal.unless(!needs.isLimited, "Spark may need only the first of the sorted groups")
}
