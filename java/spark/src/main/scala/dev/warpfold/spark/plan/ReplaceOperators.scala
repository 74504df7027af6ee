package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate._
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.execution.window.{WindowExec, WindowGroupLimitExec}

import dev.warpfold.spark.{Compatibility, Settings}
import dev.warpfold.spark.aggregate.AggregatePlanner
import dev.warpfold.spark.exec.{WarpfoldFilterExec, WarpfoldProjectExec}
import dev.warpfold.spark.join.{JoinPlanner, WarpfoldJoinExec}
import dev.warpfold.spark.plan.Links.inPlaceOf
import dev.warpfold.spark.scan.{ScanPlanner, ScanStage, WarpfoldScanExec}
import dev.warpfold.spark.shim.Shim
import dev.warpfold.spark.window.WindowPlanner

/**
 * Puts warpfold's operators in place of Spark's, or says why not. Each gives what Spark's would,
 * partial buffers included, so each is decided by itself; only two of our stages together may pack
 * a percentile's buffer. Applying this twice changes nothing.
 */
object ReplaceOperators extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan =
    try {
      val settings = new Settings(conf)
      // A stream's rows must not wait for a batch to fill, and its aggregates keep state.
      def isStream = plan.exists(_.logicalLink.exists(_.isStreaming))
      if (!Compatibility.holds || !settings.isEnabled || isStream) plan
      else new Replacer(settings).rewrite(plan, Needs.OfResult)
    } catch {
      case error: LinkageError =>
        Compatibility.lacks(error.toString)
        plan
    }
}

final private class Replacer(settings: Settings) {
  private val feeder = new Feeder(settings)

  def rewrite(plan: SparkPlan, needs: Needs): SparkPlan = plan match {
    // These were decided together with the operator that they feed.
    case KeptInSparkExec(_, _: FilterExec | _: FileSourceScanExec) => plan
    case WarpfoldFilterExec(_, _: WarpfoldScanExec) | _: WarpfoldScanExec => plan
    case _ if settings.isForced && ScanPlanner.isCandidate(plan) => feeder.feed(plan, needs)
    case KeptInSparkExec(_, kept) => rewrite(inPlaceOf(plan)(kept), needs)
    // Adaptive execution keeps a planned operator when it changes the join above to a lazier one.
    case ours: WarpfoldProjectExec if !feeder.allowsInFull(asSpark(ours), needs) =>
      rewrite(asSpark(ours), needs)
    case join: SortMergeJoinExec if new JoinPlanner(join, needs, feeder, settings).dropsSorts =>
      val children = join.children.map(rewrite(_, Needs.OfResult.copy(order = Needs.Ignored)))
      new JoinPlanner(join, needs, feeder, settings).replaced(children)
    case _ =>
      val children = plan.children.zipWithIndex.map { case (child, index) =>
        rewrite(child, needs.below(plan, index))
      }
      replace(plan.withNewChildren(children), needs)
  }

  private def asSpark(ours: WarpfoldProjectExec) =
    inPlaceOf(ours)(ProjectExec(ours.projectList, ours.child))

  private def replace(plan: SparkPlan, needs: Needs): SparkPlan = plan match {
    case _: HashAggregateExec | _: ObjectHashAggregateExec | _: SortAggregateExec =>
      attempt(plan, "aggregate") {
        new AggregatePlanner(plan.asInstanceOf[BaseAggregateExec], needs, feeder, settings)
          .plan(replace(_, needs))
      }
    case window: WindowExec => attempt(plan, "window")(WindowPlanner.plan(window, needs, feeder))
    case limit: WindowGroupLimitExec =>
      limit.child match {
        case sort: SortExec if !sort.global =>
          attempt(plan, "groupLimit")(WindowPlanner.plan(limit, sort, feeder))
        // Of sorted rows, Spark's only counts.
        case _ => plan
      }
    case top: TakeOrderedAndProjectExec =>
      TopPlanner.source(top, needs, feeder).fold(plan) { source =>
        attempt(plan, "top")(TopPlanner.plan(top, source))
      }
    case project: ProjectExec if project.getTagValue(Replacer.GivesRows).nonEmpty => plan
    case union: UnionExec if losesPartitioning(union) =>
      val first = union.children.head
      val rows = inPlaceOf(first)(ProjectExec(first.output, first))
      rows.setTagValue(Replacer.GivesRows, ())
      union.withNewChildren(rows +: union.children.tail)
    case join: BaseJoinExec if JoinPlanner.mustWait(join) => plan
    case _: BroadcastHashJoinExec | _: ShuffledHashJoinExec | _: SortMergeJoinExec =>
      attempt(plan, "join")(
        new JoinPlanner(plan.asInstanceOf[BaseJoinExec], needs, feeder, settings).plan())
    case filter: FilterExec => feeder.filter(filter, needs)
    case project: ProjectExec if project.projectList.exists(_.exists(RoundingCalls.isCall)) =>
      attempt(plan, "project")(feeder.rounding(project, needs))
    case project @ ProjectExec(_, ScanStage(_)) if settings.isForced => feeder.feed(project, needs)
    // The join then gathers only the columns that are used.
    case project @ ProjectExec(_, _: WarpfoldJoinExec) => feeder.feed(project, needs)
    case _ => plan
  }

  /** Up to 4.1.3, a union of columns claims its children's partitioning and does not keep it. */
  private def losesPartitioning(union: UnionExec) = Shim.sparkRelease == "4.1" &&
    union.supportsColumnar && !union.outputPartitioning.isInstanceOf[UnknownPartitioning]

  private def attempt(original: SparkPlan, operator: String)(replace: => SparkPlan): SparkPlan =
    KeptInSparkExec.unless(original) {
      Refusal.unlessOn(settings, operator)
      replace
    }
}

private object Replacer {
  private val GivesRows = TreeNodeTag[Unit]("warpfold.givesRows")
}
