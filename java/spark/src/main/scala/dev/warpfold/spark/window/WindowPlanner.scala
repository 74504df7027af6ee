package dev.warpfold.spark.window

import org.apache.spark.sql.execution.{SortExec, SparkPlan}
import org.apache.spark.sql.execution.window.{WindowExec, WindowGroupLimitExec}

import dev.warpfold.spark.plan.{Feeder, Needs, Refusal}

/** Replaces one of Spark's windows, together with the sort below it. */
object WindowPlanner {
  def plan(original: WindowExec, needs: Needs, feeder: Feeder): SparkPlan = {
    // The sort may be by more than this window needs, for the sake of one above it.
    val (source, sortOrder) = original.child match {
      case sort: SortExec if !sort.global => (sort.child, sort.sortOrder)
      case child => (child, Nil)
    }
    val isSortedWhole = sortOrder.nonEmpty || source.isInstanceOf[WarpfoldGroupLimitExec]
    if (!isSortedWhole && original.partitionSpec.nonEmpty) Needs.checkReadsAll(needs)
    Refusal.checkTypes(source.output ++ original.partitionSpec ++ original.orderSpec)
    val ours = WarpfoldWindowExec(
      original.windowExpression,
      original.partitionSpec,
      original.orderSpec,
      sortOrder,
      feeder.feed(source))
    ours.lower()
    ours
  }

  /** Replaces the top-N of each partition, together with the sort that is its child. */
  def plan(original: WindowGroupLimitExec, sort: SortExec, feeder: Feeder): SparkPlan = {
    import original.{limit, mode, orderSpec, partitionSpec, rankLikeFunction}
    Refusal.checkTypes(sort.output ++ partitionSpec ++ orderSpec)
    val source = feeder.feed(sort.child)
    val ours =
      WarpfoldGroupLimitExec(
        partitionSpec,
        orderSpec,
        rankLikeFunction,
        limit,
        mode,
        sort.sortOrder,
        source)
    ours.lower()
    ours
  }
}
