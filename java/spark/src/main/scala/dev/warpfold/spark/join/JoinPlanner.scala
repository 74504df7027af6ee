package dev.warpfold.spark.join

import org.apache.spark.sql.catalyst.expressions.{DynamicPruningExpression, Expression}
import org.apache.spark.sql.catalyst.expressions.aggregate.{Average, Sum}
import org.apache.spark.sql.catalyst.optimizer.BuildLeft
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, Exchange}
import org.apache.spark.sql.execution.joins.{BaseJoinExec, BroadcastHashJoinExec, SortMergeJoinExec}
import org.apache.spark.sql.execution.window.WindowExec
import org.apache.spark.sql.types.DoubleType

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.plan._
import dev.warpfold.spark.plan.Links.inPlaceOf
import dev.warpfold.spark.runtime.Container
import dev.warpfold.spark.steps.Steps
import dev.warpfold.spark.window.WarpfoldWindowExec

/** Replaces one of Spark's joins by keys, together with the sorts below it. */
final class JoinPlanner(original: BaseJoinExec, needs: Needs, feeder: Feeder, settings: Settings) {
  import JoinPlanner._
  import original.{condition, joinType, leftKeys, rightKeys}

  /** Whether a merge join will be replaced, so that nothing below need keep an order. */
  def dropsSorts: Boolean = settings.switchedOff("join").isEmpty &&
    (try { check(); true }
    catch { case _: Refusal => false })

  def plan(): SparkPlan = {
    check()
    replaced(original.children)
  }

  private val broadcast = Some(original).collect { case join: BroadcastHashJoinExec =>
    join.buildSide
  }

  private val unfed = {
    val flags = original.productIterator.collect { case flag: Boolean => flag }.toList
    WarpfoldJoinExec(
      leftKeys,
      rightKeys,
      joinType,
      condition,
      broadcast,
      flags,
      needs.isLimited,
      original.left,
      original.right)
  }

  /** Over the children that have been planned for it, once it has been checked. */
  def replaced(planned: Seq[SparkPlan]): SparkPlan = {
    val children = planned.zipWithIndex.map {
      case (child, _) if broadcast.isEmpty => feeder.feed(unsorted(child))
      case (child, side) if unfed.broadcastSide.contains(side) => built(child)
      case (child, side) => probing(child, needs.below(original, side))
    }
    val ours = inPlaceOf(original)(unfed.withNewChildren(children))
    if (unfed.keepsOrder || original.outputOrdering.isEmpty || !needs.keepsOrderOf(original)) ours
    else inPlaceOf(original)(SortExec(original.outputOrdering, global = false, ours))
  }

  private def check(): Unit = {
    NativeJoin.nameOf(joinType)
    val values = original.children.flatMap(_.output) ++ leftKeys ++ rightKeys
    Refusal.checkTypes(values)
    Refusal.unless(
      values.forall(of => Layout.isFlat(of.dataType)),
      "a join of nested values is not supported")
    Refusal.unless(
      (leftKeys ++ rightKeys).forall(Feeder.isPure),
      "a key has a user-defined or nondeterministic function")
    for (test <- condition) {
      new Steps(original.conf).objection(test).foreach(reason => throw Refusal(reason))
      Refusal.unless(!Errors.mayRaise(test), "the join's condition could raise an error")
    }
    original match {
      case join: BroadcastHashJoinExec =>
        // Spark computes no key if the broadcast is empty.
        val probing = if (join.buildSide == BuildLeft) rightKeys else leftKeys
        Refusal.unless(
          !probing.exists(Errors.mayRaise),
          "a key of a broadcast join could raise an error")
      case _ =>
        Refusal.unless(
          original.children.forall(mayBeReadWhole),
          if (original.isInstanceOf[SortMergeJoinExec] || needs.isLimited)
            "Spark may need only the first rows of a side"
          else "a side could raise an error, and we may read other rows of it than Spark does"
        )
        Refusal.unless(
          original.children.forall(mayBeReadAgain),
          "a side of the join is observed, or runs user-defined or nondeterministic code")
    }
    Refusal.unless(
      !needs.isLimited || needs.order != Needs.Required || unfed.keepsOrder ||
        original.outputOrdering.nonEmpty,
      "the order of its rows decides whether a limit comes before an error"
    )
    Refusal.unless(
      settings.isForced || Container.current.hasRoomForScan,
      "a task has too little memory outside the heap to join")
  }

  /** Spark prunes partitions with a broadcast only if it finds the very same plan for that. */
  private def built(child: SparkPlan) = child match {
    case exchange: BroadcastExchangeExec if pruning(original).isEmpty =>
      exchange.mapChildren(feeder.feed(_))
    case _ => child
  }

  private def probing(child: SparkPlan, below: Needs) = {
    Refusal.unless(below.skipped.intersect(Laziness.pending(child)).isEmpty, Laziness.Reason)
    Refusal.unless(!below.fileInHand, "the query asks which file each row is from")
    val fed = feeder.feed(child, below)
    Refusal.unless(
      settings.isForced || feeder.hasColumns(fed),
      "making columns of the rows would cost more than joining them")
    fed
  }

  private def unsorted(plan: SparkPlan) = plan match {
    case sort: SortExec if !sort.global => sort.child
    case _ => plan
  }

  /** As a task may do, to hand its rows back. */
  private def mayBeReadAgain(plan: SparkPlan): Boolean = plan match {
    case _: Exchange | _: LeafExecNode => true
    case _: CollectMetricsExec | _: ObjectProducerExec | _: ObjectConsumerExec => false
    case _ => plan.expressions.forall(Feeder.isPure) && plan.children.forall(mayBeReadAgain)
  }

  /** Spark stops at a limit or at the end of a merged side, so later rows raise no error. */
  private def mayBeReadWhole(plan: SparkPlan): Boolean = plan match {
    case _: SortExec | _: Exchange | _: LeafExecNode | _: AQEShuffleReadExec => true
    case aggregate: BaseAggregateExec =>
      val totals = aggregate.aggregateExpressions.map(_.aggregateFunction).collect {
        case total @ (_: Sum | _: Average) if total.dataType != DoubleType => total
      }
      totals.isEmpty && !aggregate.resultExpressions.exists(Errors.mayRaise) && aggregate.children
        .forall(mayBeReadWhole)
    case _: WindowExec | _: WarpfoldWindowExec => false
    case _ => !plan.expressions.exists(Errors.mayRaise) && plan.children.forall(mayBeReadWhole)
  }
}

object JoinPlanner {

  /** Adaptive execution has yet to look for Spark's own operator, to reuse its broadcast. */
  def mustWait(join: BaseJoinExec): Boolean = join.isInstanceOf[BroadcastHashJoinExec] &&
    pruning(join).exists(_.exists {
      case subquery: InSubqueryExec => subquery.plan.isInstanceOf[SubqueryAdaptiveBroadcastExec]
      case _ => false
    })

  private def pruning(join: SparkPlan): Seq[Expression] =
    join.flatMap(_.expressions).flatMap(_.collect { case test: DynamicPruningExpression => test })
}
