package dev.warpfold.spark.plan

import org.apache.spark.sql.execution.{SparkPlan, TakeOrderedAndProjectExec}

import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.scan.WarpfoldTopExec
import dev.warpfold.spark.steps.Steps

/** Has the native plan of a scan drop the rows that cannot be among those of Spark's top-N. */
object TopPlanner {

  /** Past this, little would be dropped of a split. */
  private val MostRows = 100000

  def isCandidate(original: TakeOrderedAndProjectExec, needs: Needs, feeder: Feeder): Boolean =
    !original.child.isInstanceOf[WarpfoldTopExec] && original.child.output.nonEmpty &&
      !needs.below(original).isLimited && feeder.isScanned(original.child, needs.below(original))

  def plan(original: TakeOrderedAndProjectExec, needs: Needs, feeder: Feeder): SparkPlan = {
    val (keys, steps) = (original.sortOrder.map(_.child), new Steps(original.conf))
    Refusal.unless(original.limit <= MostRows, s"it keeps over $MostRows rows")
    keys.flatMap(steps.objection).foreach(reason => throw Refusal(reason))
    Refusal.unless(
      keys.forall(key => Layout.isFlat(key.dataType)),
      "the order is by a nested value")
    Refusal.unless(!keys.exists(Errors.mayRaise), Laziness.Reason)
    val scan = feeder.feed(original.child, needs.below(original))
    val top = WarpfoldTopExec(original.limit, original.sortOrder, scan)
    original.withNewChildren(Seq(Links.inPlaceOf(original.child)(top)))
  }
}
