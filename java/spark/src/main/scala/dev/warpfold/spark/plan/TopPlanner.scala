package dev.warpfold.spark.plan

import org.apache.spark.sql.execution.{SparkPlan, TakeOrderedAndProjectExec}

import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.scan.{ScanStage, WarpfoldTopExec}
import dev.warpfold.spark.steps.Steps

/** Has the backend drop the rows that cannot be among those of Spark's top-N. */
object TopPlanner {

  /** Past this, little would be dropped of a split. */
  private val MostRows = 100000

  /** The child as it would be fed, if its rows would then be in the backend. */
  def source(original: TakeOrderedAndProjectExec, needs: Needs, feeder: Feeder): Option[SparkPlan] =
    Some(original.child)
      .filter(child => !child.isInstanceOf[WarpfoldTopExec] && child.output.nonEmpty)
      .filterNot(_ => needs.below(original).isLimited)
      .map(feeder.feed(_, needs.below(original)))
      .filter {
        case ScanStage(_) => true
        case fed => feeder.isInBackend(fed) && objection(original).isEmpty
      }

  private def objection(original: TakeOrderedAndProjectExec): Option[String] = {
    val (keys, steps) = (original.sortOrder.map(_.child), new Steps(original.conf))
    def unless(condition: Boolean, reason: String) = Some(reason).filterNot(_ => condition)
    unless(original.limit <= MostRows, s"it keeps over $MostRows rows")
      .orElse(keys.flatMap(steps.objection).headOption)
      .orElse(unless(keys.map(_.dataType).forall(Layout.isFlat), "the order is by a nested value"))
      .orElse(unless(!keys.exists(Errors.mayRaise), Laziness.Reason))
  }

  def plan(original: TakeOrderedAndProjectExec, source: SparkPlan): SparkPlan = {
    objection(original).foreach(reason => throw Refusal(reason))
    val top = WarpfoldTopExec(original.limit, original.sortOrder, source)
    original.withNewChildren(Seq(Links.inPlaceOf(original.child)(top)))
  }
}
