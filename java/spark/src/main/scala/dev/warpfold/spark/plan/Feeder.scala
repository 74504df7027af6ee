package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.{HashPartitioning, SinglePartition}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.{ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.warpfold.WarpfoldExchangeExec

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.exec.{Rounding, WarpfoldExec, WarpfoldProjectExec}
import dev.warpfold.spark.plan.Links.inPlaceOf
import dev.warpfold.spark.shim.Shim

/** Keeps the input of one of warpfold's operators in columns, from as far down as it can. */
final class Feeder(settings: Settings) {

  /** The operator reads every value, unless `needs` say that Spark's would not have. */
  def feed(plan: SparkPlan, needs: Needs = Needs.OfResult): SparkPlan = plan match {
    case project: ProjectExec if isOn("project") && isWorthColumns(project, needs) =>
      onColumns(project, needs)
    case exchange: ShuffleExchangeExec if isOn("exchange") && runsOnColumns(exchange) =>
      import exchange.{advisoryPartitionSize, child, outputPartitioning, shuffleOrigin}
      val fed = feed(child, Needs.OfResult)
      inPlaceOf(plan)(
        WarpfoldExchangeExec(outputPartitioning, fed, shuffleOrigin, advisoryPartitionSize))
    case _ => plan
  }

  /** Whether a plan's rows begin in columns, so that nothing would be converted for our sake. */
  def hasColumns(plan: SparkPlan): Boolean = plan match {
    case project: ProjectExec => runsOnColumns(project) && hasColumns(project.child)
    case _ => plan.supportsColumnar || isOurs(plan)
  }

  /** Whether its rows come straight from one of warpfold's operators. */
  def isOurs(plan: SparkPlan): Boolean = plan match {
    case exchange: ShuffleExchangeExec => exchange.child.isInstanceOf[WarpfoldExec]
    case _ => plan.isInstanceOf[WarpfoldExec]
  }

  /** Replaces a projection that rounds or counts bits. */
  def rounding(project: ProjectExec, needs: Needs): SparkPlan = {
    Refusal.unless(!needs.fileInHand, "the query asks which file each row is from")
    check(project)
    val calls = project.projectList.flatMap(_.collect {
      case call if Rounding.isCall(call) => call
    })
    val native = project.projectList.flatMap(Rounding.nativeCalls)
    if (native.isEmpty) throw Refusal(Rounding.whyNotNative(calls.head))
    Refusal.unless(
      settings.isForced || hasColumns(project.child) || rounds(project),
      "making columns of the rows would cost more than counting their bits")
    Refusal.unless(allowsInFull(project, needs), Laziness.Reason)
    onColumns(project, needs)
  }

  /** Marks a projection that stands for work which Spark does for each value of each row. */
  def markInFull(project: ProjectExec): Unit = project.setTagValue(Feeder.IsInFull, ())

  def allowsInFull(project: ProjectExec, needs: Needs): Boolean =
    Laziness.allowsInFull(project, needsOf(project, needs))

  private def needsOf(project: ProjectExec, above: Needs) =
    if (project.getTagValue(Feeder.IsInFull).isEmpty) above else above.inFull

  private def onColumns(project: ProjectExec, needs: Needs) = {
    val child = feed(project.child, needsOf(project, needs).below(project))
    inPlaceOf(project)(WarpfoldProjectExec(project.projectList, child))
  }

  private def isWorthColumns(project: ProjectExec, needs: Needs) =
    runsOnColumns(project) && (hasColumns(project.child) || rounds(project)) &&
      allowsInFull(project, needs)

  private def rounds(project: ProjectExec) =
    project.projectList.flatMap(Rounding.nativeCalls).exists(_.exists(Rounding.isExpensive))

  private def isOn(operator: String) = settings.switchedOff(operator).isEmpty

  private def runsOnColumns(exchange: ShuffleExchangeExec): Boolean = {
    val isByKey = exchange.outputPartitioning match {
      case hash: HashPartitioning => hash.expressions.forall(isPure)
      case other => other == SinglePartition
    }
    isByKey && !Shim.current.isPipelined(exchange) && exchange.output.forall(hasLayout)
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

private object Feeder {
  private val IsInFull = TreeNodeTag[Unit]("warpfold.isInFull")
}
