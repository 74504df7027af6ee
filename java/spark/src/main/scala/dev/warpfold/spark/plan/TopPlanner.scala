package dev.warpfold.spark.plan

import org.apache.spark.sql.execution.{SparkPlan, TakeOrderedAndProjectExec}

import dev.warpfold.spark.aggregate.WarpfoldAggregateExec
import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.exec.WarpfoldProjectExec
import dev.warpfold.spark.scan.{ScanStage, WarpfoldTopExec}
import dev.warpfold.spark.steps.Steps
import dev.warpfold.spark.window.WarpfoldWindowExec

/** Has the backend drop the rows that cannot be among those of Spark's top-N. */
object TopPlanner {

  /** Past this, little would be dropped of a split. */
  private val MostRows = 100000

  def isCandidate(original: TakeOrderedAndProjectExec, needs: Needs, feeder: Feeder): Boolean =
    !original.child.isInstanceOf[WarpfoldTopExec] && original.child.output.nonEmpty &&
      !needs.below(original).isLimited && (feeder.feed(
        original.child,
        needs.below(original)) match {
        case ScanStage(_) => true
        case fed => isInBackend(fed) && objection(original).isEmpty
      })

  private def isInBackend(plan: SparkPlan): Boolean = plan match {
    case _: WarpfoldAggregateExec | _: WarpfoldWindowExec => true
    case project: WarpfoldProjectExec => project.isNative && isInBackend(project.child)
    case _ => false
  }

  private def objection(original: TakeOrderedAndProjectExec): Option[String] = {
    val (keys, steps) = (original.sortOrder.map(_.child), new Steps(original.conf))
    def unless(condition: Boolean, reason: String) = Some(reason).filterNot(_ => condition)
    unless(original.limit <= MostRows, s"it keeps over $MostRows rows")
      .orElse(keys.flatMap(steps.objection).headOption)
      .orElse(unless(keys.map(_.dataType).forall(Layout.isFlat), "the order is by a nested value"))
      .orElse(unless(!keys.exists(Errors.mayRaise), Laziness.Reason))
  }

  def plan(original: TakeOrderedAndProjectExec, needs: Needs, feeder: Feeder): SparkPlan = {
    objection(original).foreach(reason => throw Refusal(reason))
    val source = feeder.feed(original.child, needs.below(original))
    val top = WarpfoldTopExec(original.limit, original.sortOrder, source)
    original.withNewChildren(Seq(Links.inPlaceOf(original.child)(top)))
  }
}
