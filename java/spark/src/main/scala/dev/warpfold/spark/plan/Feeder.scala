package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.{
  HashPartitioning,
  SinglePartition,
  UnknownPartitioning
}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.warpfold.WarpfoldExchangeExec

import dev.warpfold.spark.Settings
import dev.warpfold.spark.aggregate.WarpfoldAggregateExec
import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.exec._
import dev.warpfold.spark.join.WarpfoldJoinExec
import dev.warpfold.spark.plan.Links.inPlaceOf
import dev.warpfold.spark.scan.{ScanPlanner, ScanStage}
import dev.warpfold.spark.steps.Steps
import dev.warpfold.spark.window.{WarpfoldGroupLimitExec, WarpfoldWindowExec}
import dev.warpfold.spark.shim.Shim

/** Keeps the input of one of warpfold's operators in columns, from as far down as it can. */
final class Feeder(settings: Settings) {
  private val scans = new ScanPlanner(settings)

  /** The operator reads every value, unless `needs` say that Spark's would not have. */
  def feed(plan: SparkPlan, needs: Needs = Needs.OfResult): SparkPlan = plan match {
    case project: ProjectExec if isOn("project") && isWorthColumns(project, needs) =>
      onColumns(project, needs)
    case exchange: ShuffleExchangeExec if isOn("exchange") && runsOnColumns(exchange) =>
      import exchange.{advisoryPartitionSize, child, outputPartitioning, shuffleOrigin}
      val fed = feed(child, Needs.OfResult)
      inPlaceOf(plan)(
        WarpfoldExchangeExec(outputPartitioning, fed, shuffleOrigin, advisoryPartitionSize))
    case expand: ExpandExec if runsOnColumns(expand) =>
      WarpfoldExpandExec(expand).mapChildren(feed(_, needs.below(expand)))
    case union: UnionExec if runsOnColumns(union) =>
      union.mapChildren(feed(_, needs.below(union).inFull))
    case limit: BaseLimitExec if limitsColumns(limit) =>
      KeptInSparkExec.unless(limit) {
        objection(limit).foreach(reason => throw Refusal(reason))
        val fed = feed(limit.child, needs.below(limit))
        WarpfoldLimitExec(limit.limit, limit.requiredChildDistribution, fed)
      }
    case _: ProjectExec => feedRows(plan, needs)
    case rows: FilterExec if !ScanPlanner.isCandidate(rows) => filter(rows, needs)
    case _ => scans.plan(plan, needs)
  }

  /** Below Spark's projections, a scan is worth replacing for the rows that its filter drops. */
  private def feedRows(plan: SparkPlan, needs: Needs): SparkPlan = plan match {
    case project: ProjectExec => project.mapChildren(feedRows(_, needs.below(project)))
    case _: FilterExec => scans.plan(plan, needs)
    case _ => plan
  }

  /** Whether all of it would be the native plan of a scan, once it is fed. */
  def isScanned(plan: SparkPlan, needs: Needs = Needs.OfResult): Boolean =
    ScanStage.unapply(feed(plan, needs)).nonEmpty

  /** Whether a plan's rows begin in columns, so that nothing would be converted for our sake. */
  def hasColumns(plan: SparkPlan): Boolean = plan match {
    case project: ProjectExec => runsOnColumns(project) && hasColumns(project.child)
    case _: FilterExec => isScanned(plan)
    case expand: ExpandExec => runsOnColumns(expand)
    case union: UnionExec => union.supportsColumnar || runsOnColumns(union)
    case limit: BaseLimitExec => limitsColumns(limit) && objection(limit).isEmpty
    case _ => plan.supportsColumnar || isOurs(plan)
  }

  /** Whether its rows come straight from one of warpfold's operators. */
  def isOurs(plan: SparkPlan): Boolean = plan match {
    case exchange: ShuffleExchangeExec => exchange.child.isInstanceOf[BackendExec]
    case _ => plan.isInstanceOf[BackendExec]
  }

  /** Whether its batches come in the backend, from an operator that computes all of them. */
  def isInBackend(plan: SparkPlan): Boolean = plan match {
    case aggregate: WarpfoldAggregateExec => aggregate.groupingExpressions.nonEmpty
    case _: WarpfoldWindowExec | _: WarpfoldGroupLimitExec | _: WarpfoldJoinExec => true
    case filter: WarpfoldFilterExec => !filter.isScanned
    case project: WarpfoldProjectExec => project.isNative && isInBackend(project.child)
    case _ => false
  }

  /** Replaces a filter of rows that are in the backend, if the library has its condition. */
  def filter(original: FilterExec, needs: Needs): SparkPlan = {
    lazy val child = feed(original.child, needs.below(original))
    val isNative = isOn("filter") && original.child.output.nonEmpty &&
      original.output.forall(column => Layout.isFlat(column.dataType)) &&
      new Steps(original.conf).objection(original.condition).isEmpty && isInBackend(child)
    if (isNative) inPlaceOf(original)(WarpfoldFilterExec(original.condition, child)) else original
  }

  /** Replaces a projection that rounds or counts bits. */
  def rounding(project: ProjectExec, needs: Needs): SparkPlan = {
    Refusal.unless(!needs.fileInHand, "the query asks which file each row is from")
    check(project)
    val calls = project.projectList.flatMap(_.collect {
      case call if RoundingCalls.isCall(call) => call
    })
    val native = project.projectList.flatMap(RoundingCalls.nativeCalls)
    if (native.isEmpty) throw Refusal(RoundingCalls.whyNotNative(calls.head))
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
    val (values, input) = withNativePart(project.projectList, child) match {
      case Some((rest, native)) => (rest, inPlaceOf(project)(WarpfoldProjectExec(native, child)))
      case None => (project.projectList, child)
    }
    inPlaceOf(project)(WarpfoldProjectExec(values, input))
  }

  /** If a scan's plan can compute only some of the values: what is then left, and its part. */
  private def withNativePart(values: Seq[NamedExpression], child: SparkPlan) = {
    val steps = new Steps(child.conf)
    def isNative(value: Expression) = steps.objection(value).isEmpty
    if (ScanStage.unapply(child).isEmpty || values.forall(isNative)) None
    else {
      // Of two errors in a row, Spark raises that of the earlier value.
      val ahead = values.takeWhile(value => isNative(value) || !Errors.mayRaise(value)).toSet
      def mayGoFirst(value: Alias) = isNative(value) && (ahead(value) || !Errors.mayRaise(value))
      val (rest, made) = values.map {
        case alias: Alias if alias.child.children.nonEmpty && mayGoFirst(alias) =>
          val early = Alias(alias.child, alias.name)()
          (alias.withNewChildren(Seq(early.toAttribute)).asInstanceOf[Alias], Some(early))
        case value => (value, None)
      }.unzip
      val passed = child.output.filter(AttributeSet(rest).contains)
      Some((rest, passed ++ made.flatten)).filter(_ => made.exists(_.nonEmpty))
    }
  }

  private def isWorthColumns(project: ProjectExec, needs: Needs) =
    runsOnColumns(project) && (hasColumns(project.child) || rounds(project)) &&
      allowsInFull(project, needs)

  private def rounds(project: ProjectExec) =
    project.projectList
      .flatMap(RoundingCalls.nativeCalls)
      .exists(_.exists(RoundingCalls.isExpensive))

  private def isOn(operator: String) = settings.switchedOff(operator).isEmpty

  private def runsOnColumns(exchange: ShuffleExchangeExec): Boolean = {
    val isByKey = exchange.outputPartitioning match {
      case hash: HashPartitioning => hash.expressions.forall(Feeder.isPure)
      case other => other == SinglePartition
    }
    isByKey && !Shim.current.isPipelined(exchange) && exchange.output.forall(hasLayout)
  }

  private def runsOnColumns(expand: ExpandExec): Boolean =
    isOn("expand") && (expand.output ++ expand.references).forall(hasLayout) &&
      WarpfoldExpandExec.canReplace(expand) && isInFull(expand.child)

  /** Spark's own union passes columns on, but not every release then keeps a partitioning. */
  private def runsOnColumns(union: UnionExec): Boolean =
    isOn("union") && union.outputPartitioning.isInstanceOf[UnknownPartitioning] &&
      union.children.forall(isInFull)

  /** Whether the rows begin in columns, and none past the limit could raise an error. */
  private def limitsColumns(plan: SparkPlan): Boolean = plan match {
    case GlobalLimitExec(_, child, offset) => offset == 0 && limitsColumns(child)
    case LocalLimitExec(_, child) => limitsColumns(child)
    case exchange: ShuffleExchangeExec => runsOnColumns(exchange) && limitsColumns(exchange.child)
    case _: BaseLimitExec => false
    case _: ProjectExec | _: FilterExec =>
      hasColumns(plan) && !plan.expressions.exists(Errors.mayRaise) &&
      plan.children.forall(limitsColumns)
    case _ => plan.supportsColumnar && plan.output.forall(hasLayout)
  }

  private def objection(limit: BaseLimitExec): Option[String] =
    settings.switchedOff("limit").map(_ + " is false").orElse {
      Some("Spark reads a few rows sooner").filter(_ =>
        !settings.isForced && limit.limit < WarpfoldLimitExec.LeastRows)
    }

  /** Whether it has columns, and none that Spark might leave uncomputed could raise an error. */
  private def isInFull(plan: SparkPlan) = hasColumns(plan) && Laziness.pending(plan).isEmpty

  private def runsOnColumns(project: ProjectExec): Boolean =
    project.projectList.forall(Feeder.isPure) &&
      (project.projectList ++ project.references).forall(hasLayout)

  private def check(project: ProjectExec): Unit = {
    Refusal.checkTypes(project.projectList ++ project.references)
    Refusal.unless(
      project.projectList.forall(Feeder.isPure),
      "the projection has a user-defined or nondeterministic function")
  }

  private def hasLayout(expression: Expression) = Layout.supports(expression.dataType)
}

object Feeder {
  private val IsInFull = TreeNodeTag[Unit]("warpfold.isInFull")

  /** Whether it is safe to evaluate early, or twice. */
  def isPure(expression: Expression): Boolean =
    expression.deterministic && !expression.exists(_.isInstanceOf[UserDefinedExpression])
}
