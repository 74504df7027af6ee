package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.{HashPartitioning, SinglePartition}
import org.apache.spark.sql.execution.{ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.warpfold.WarpfoldExchangeExec

import dev.warpfold.spark.{Settings, Shims}
import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.exec.{Rounding, WarpfoldExec, WarpfoldProjectExec}

/** Keeps the input of one of warpfold's operators in columns, from as far down as it can. */
final class Feeder(settings: Settings) {
  def feed(plan: SparkPlan): SparkPlan = plan match {
    case project: ProjectExec if isOn("project") && isWorthColumns(project) =>
      like(plan, WarpfoldProjectExec(project.projectList, feed(project.child)))
    case exchange: ShuffleExchangeExec if isOn("exchange") && runsOnColumns(exchange) =>
      import exchange.{advisoryPartitionSize, child, outputPartitioning, shuffleOrigin}
      like(
        plan,
        WarpfoldExchangeExec(outputPartitioning, feed(child), shuffleOrigin, advisoryPartitionSize))
    case _ => plan
  }

  /** Whether a plan's rows begin in columns, so that nothing would be converted for our sake. */
  def hasColumns(plan: SparkPlan): Boolean = plan match {
    case exchange: ShuffleExchangeExec => exchange.child.isInstanceOf[WarpfoldExec]
    case project: ProjectExec => runsOnColumns(project) && hasColumns(project.child)
    case _ => plan.supportsColumnar
  }

  /** Replaces a projection that rounds or counts bits. */
  def rounding(project: ProjectExec): SparkPlan = {
    check(project)
    val calls = project.projectList.flatMap(_.collect {
      case call if Rounding.isCall(call) => call
    })
    val native = project.projectList.flatMap(Rounding.nativeCalls)
    if (native.isEmpty) throw Refusal(Rounding.whyNotNative(calls.head))
    Refusal.unless(
      settings.isForced || hasColumns(project.child) || rounds(project),
      "making columns of the rows would cost more than counting their bits")
    WarpfoldProjectExec(project.projectList, feed(project.child))
  }

  private def isWorthColumns(project: ProjectExec) =
    runsOnColumns(project) && (hasColumns(project.child) || rounds(project))

  private def rounds(project: ProjectExec) =
    project.projectList.flatMap(Rounding.nativeCalls).exists(_.exists(Rounding.isDear))

  private def like(original: SparkPlan, replacement: SparkPlan): SparkPlan = {
    replacement.copyTagsFrom(original)
    replacement
  }

  private def isOn(operator: String) = settings.switchedOff(operator).isEmpty

  private def runsOnColumns(exchange: ShuffleExchangeExec): Boolean = {
    val isByKey = exchange.outputPartitioning match {
      case hash: HashPartitioning => hash.expressions.forall(isPure)
      case other => other == SinglePartition
    }
    isByKey && !Shims.needsOwnExchange(exchange) && exchange.output.forall(hasLayout)
  }

  private def runsOnColumns(project: ProjectExec): Boolean =
    project.projectList.forall(isPure) &&
      (project.projectList ++ project.references).forall(hasLayout)

  private def check(project: ProjectExec): Unit = {
    Refusal.checkTypes(project.projectList ++ project.references)
    Refusal.unless(
      project.projectList.forall(isPure),
      "the projection has a user-defined or nondeterministic function")
  }

  private def hasLayout(expression: Expression) = Layout.supports(expression.dataType)

  /** Whether it is safe to evaluate early, or twice. */
  private def isPure(expression: Expression) =
    expression.deterministic && !expression.exists(_.isInstanceOf[UserDefinedExpression])
}
