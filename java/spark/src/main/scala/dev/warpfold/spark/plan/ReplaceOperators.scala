package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate._
import org.apache.spark.sql.execution.exchange.{Exchange, ShuffleExchangeLike}
import org.apache.spark.sql.execution.window.WindowExec

import dev.warpfold.spark.Settings
import dev.warpfold.spark.aggregate.AggregatePlanner
import dev.warpfold.spark.exec.Rounding
import dev.warpfold.spark.window.WindowPlanner

/**
 * Puts warpfold's operators in place of Spark's, or says why not. Each gives what Spark's would,
 * partial buffers included, so each is decided by itself. Applying this twice changes nothing.
 */
object ReplaceOperators extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan = {
    val settings = new Settings(conf)
    // A stream's rows must not wait for a batch to fill, and its aggregates keep state.
    if (!settings.isEnabled || plan.exists(_.logicalLink.exists(_.isStreaming))) plan
    else new Replacer(settings).rewrite(plan, Needs(order = true, fileInHand = false))
  }
}

/**
 * What the operators above a plan count on.
 *
 * @param order
 *   that its rows are in the order that it claims
 * @param fileInHand
 *   that the scan below is still at the file of the row that they are given
 */
final private case class Needs(order: Boolean, fileInHand: Boolean) {
  def below(plan: SparkPlan): Needs = plan match {
    case _: Exchange => Needs(!plan.isInstanceOf[ShuffleExchangeLike], fileInHand = false)
    case _: SortExec => copy(order = false)
    case _: ProjectExec | _: FilterExec => copy(fileInHand = fileInHand || asksForFile(plan))
    case _ => Needs(order = true, fileInHand || asksForFile(plan))
  }

  private def asksForFile(plan: SparkPlan) = plan.expressions.exists(_.exists {
    case _: InputFileName | _: InputFileBlockStart | _: InputFileBlockLength => true
    case _ => false
  })
}

final private class Replacer(settings: Settings) {
  private val feeder = new Feeder(settings)

  def rewrite(plan: SparkPlan, needs: Needs): SparkPlan = plan match {
    case KeptInSparkExec(_, kept) => rewrite(kept, needs)
    case _ => replace(plan.mapChildren(rewrite(_, needs.below(plan))), needs)
  }

  private def replace(plan: SparkPlan, needs: Needs): SparkPlan = plan match {
    case _: HashAggregateExec | _: ObjectHashAggregateExec | _: SortAggregateExec =>
      attempt(plan, "aggregate") {
        new AggregatePlanner(plan.asInstanceOf[BaseAggregateExec], feeder, settings)
          .plan(needs.order, replace(_, needs))
      }
    case window: WindowExec => attempt(plan, "window")(WindowPlanner.plan(window, feeder))
    case project: ProjectExec if project.projectList.exists(_.exists(Rounding.isCall)) =>
      attempt(plan, "project") {
        Refusal.unless(!needs.fileInHand, "the query asks which file each row is from")
        feeder.rounding(project)
      }
    case _ => plan
  }

  private def attempt(original: SparkPlan, operator: String)(replace: => SparkPlan): SparkPlan = {
    val replacement =
      try {
        settings.switchedOff(operator).foreach(setting => throw Refusal(s"$setting is false"))
        replace
      } catch { case Refusal(reason) => KeptInSparkExec(reason, original) }
    // Adaptive execution finds its way back to the logical plan by these.
    replacement.copyTagsFrom(original)
    replacement
  }
}
