package dev.warpfold.spark.aggregate

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SortExec, SparkPlan}
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.types._

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.{Identity, Layout}
import dev.warpfold.spark.join.WarpfoldJoinExec
import dev.warpfold.spark.plan._

/**
 * Replaces one of Spark's aggregates. Ours reads only columns and gives only keys and functions, so
 * any other expression goes into a projection below or above it.
 */
final class AggregatePlanner(
    original: BaseAggregateExec,
    needs: Needs,
    feeder: Feeder,
    settings: Settings) {
  private val keys = original.groupingExpressions.map(_.toAttribute)
  private val staged = mutable.LinkedHashMap.empty[Identity, NamedExpression]

  /** @param finish plans the projection of the results, which may round them */
  def plan(finish: ProjectExec => SparkPlan): SparkPlan = {
    val source = unsortedInput
    val aggregates = original.aggregateExpressions.map(stageInputs)
    val merged =
      aggregates.filter(Lowering.isMerge).flatMap(_.aggregateFunction.aggBufferAttributes)
    val buffers = source.output.takeRight(merged.size)
    val read = (original.groupingExpressions ++ staged.values).distinct
    Refusal.checkTypes(read ++ buffers)
    aggregates.foreach(Lowering.of)
    Refusal.checkTypes(original.aggregateAttributes.filter(_.dataType.isInstanceOf[DecimalType]))
    checkDecimalPercentiles()
    // Spark's aggregate computes each value of its input, even one that a function then skips.
    val unread = Laziness.pending(source) -- read.map(_.toAttribute)
    val forced = source.output.filter(unread.contains)
    val isReady = read.forall(_.isInstanceOf[Attribute])
    val child = if (isReady) source else own(ProjectExec(forced ++ read ++ buffers, source))
    if (keys.isEmpty) checkWithoutKeys(aggregates, child, read ++ buffers) else checkKeys()

    val isFinal = aggregates.isEmpty || aggregates.exists(Lowering.isFinal)
    val results = if (isFinal) keys ++ original.aggregateAttributes else original.output
    val alone = own(
      WarpfoldAggregateExec(
        original.requiredChildDistributionExpressions,
        keys,
        aggregates,
        if (isFinal) original.aggregateAttributes else Nil,
        results,
        feeder.feed(child)))
    val ours = PackedPercentile.inBothStages(alone)
    val sorted =
      if (original.outputOrdering.isEmpty || !keepsOrder) ours
      else own(SortExec(keys.map(SortOrder(_, Ascending)), global = false, ours))
    if (results == original.resultExpressions) sorted else project(sorted, finish)
  }

  /** Spark's own results read these before they have their type's scale, or are known to fit it. */
  private def checkDecimalPercentiles(): Unit = {
    val unfitted = original.aggregateExpressions.filter(Lowering.isFinal).filter {
      _.aggregateFunction match {
        case percentile: ApproximatePercentile =>
          percentile.child.dataType.isInstanceOf[DecimalType]
        case _ => false
      }
    }
    val read = AttributeSet(original.resultExpressions.collect {
      case Alias(value, _) if !value.isInstanceOf[Attribute] => value
    })
    Refusal.unless(
      !unfitted.map(_.resultAttribute).exists(read.contains),
      "an expression reads an approximate percentile of decimals")
  }

  private def keepsOrder =
    needs.keepsOrderOf(original) || needs.isLimited && original.resultExpressions.exists(
      Errors.mayRaise)

  private def own[T <: SparkPlan](made: T): T = Links.inPlaceOf(original)(made)

  /** Computes the results for just the groups, and with just the guards, that Spark would. */
  private def project(groups: SparkPlan, finish: ProjectExec => SparkPlan): SparkPlan = {
    val isGenerated = Laziness.isGenerated(original)
    val results = original.resultExpressions.zipWithIndex.map {
      case (alias: Alias, place) if isGenerated =>
        alias.withNewChildren(Seq(Unshared.ifFallible(alias.child, place))).asInstanceOf[Alias]
      case (result, _) => result
    }
    val project = own(ProjectExec(results, groups))
    val isLazy = isGenerated && keys.nonEmpty
    Refusal.unless(
      !isLazy || Laziness.isGenerated(project) ||
        !results.exists(result => needs.skipped.contains(result) && Errors.mayRaise(result)),
      Laziness.Reason)
    if (isLazy || feeder.allowsInFull(project, needs)) finish(project)
    else {
      feeder.markInFull(project)
      feeder.feed(project)
    }
  }

  /** A sort by more than the keys is the user's, and decides what `first` finds. */
  private def unsortedInput: SparkPlan = original.child match {
    case sort: SortExec
        if !sort.global &&
          sort.sortOrder.corresponds(original.requiredChildOrdering.head)(_.satisfies(_)) =>
      sort.child
    case child => withoutJoinsSort(child)
  }

  /** A join below was given a sort, if Spark's aggregate counted on the merge join's order. */
  private def withoutJoinsSort(plan: SparkPlan): SparkPlan = plan match {
    case project: ProjectExec if project.projectList.forall(_.deterministic) =>
      project.mapChildren(withoutJoinsSort)
    case SortExec(order, false, join: WarpfoldJoinExec, _)
        if order.size == original.requiredChildOrdering.head.size =>
      join
    case _ => plan
  }

  private def checkKeys(): Unit = {
    val isSorted = original.requiredChildOrdering.head.nonEmpty
    // Sorting the groups would finish them all, where Spark finishes each as it is read.
    val mayOverflow = original.aggregateExpressions
      .filter(Lowering.isFinal)
      .map(_.aggregateFunction)
      .exists(isDecimalTotal)
    if (isSorted && (mayOverflow || !original.child.isInstanceOf[SortExec]))
      Needs.checkReadsAll(needs)
    Refusal.unless(
      settings.isForced || !keys.exists(_.metadata.contains(SessionWindow.marker)),
      "nearly each row is a session of its own until Spark has merged them")
  }

  private def checkWithoutKeys(
      aggregates: Seq[AggregateExpression],
      child: SparkPlan,
      inputs: Seq[Expression]): Unit = {
    // Spark holds such a total in a variable, where it may pass 38 digits and still give a mean.
    val hasUnboundedTotal = aggregates.filter(Lowering.isFinal).map(_.aggregateFunction).exists {
      case total @ (_: Sum | _: Average) =>
        total.aggBufferAttributes.map(_.dataType).exists {
          case decimal: DecimalType => decimal.precision == DecimalType.MAX_PRECISION
          case _ => false
        }
      case _ => false
    }
    Refusal.unless(!hasUnboundedTotal, "a total without keys may pass 38 digits")
    val functions = aggregates.map(_.aggregateFunction)
    val (slow, quick) = functions.partition(isSlowInSpark)
    val isWorthIt = slow.nonEmpty && 2 * slow.size >= quick.count(_.references.nonEmpty)
    // Spark counts a file's rows without reading them.
    val isScanned =
      (inputs.nonEmpty || child.exists(_.isInstanceOf[FilterExec])) && feeder.isScanned(child)
    val isInBackend = isScanned || feeder.isInBackend(feeder.feed(child))
    val isTrivial = functions.forall(_.isInstanceOf[DeclarativeAggregate]) && !isInBackend &&
      (inputs.isEmpty || !feeder.hasColumns(child) || !isWorthIt && !feeder.isOurs(child))
    Refusal.unless(
      settings.isForced || !isTrivial,
      "without keys, making columns of the rows would cost more than aggregating them")
  }

  /** Any other buffer is a variable in a tight loop, which is quicker than a copy of the column. */
  private def isSlowInSpark(function: AggregateFunction) =
    isDecimalTotal(function) ||
      function.aggBufferAttributes.exists(buffer =>
        Layout.find(buffer.dataType).contains(Layout.Strings))

  private def isDecimalTotal(function: AggregateFunction) =
    (function.isInstanceOf[Sum] || function.isInstanceOf[Average]) &&
      function.aggBufferAttributes.head.dataType.isInstanceOf[DecimalType]

  /** Afterwards a function's input is a column, which is null where its FILTER is not true. */
  private def stageInputs(aggregate: AggregateExpression): AggregateExpression =
    if (Lowering.isMerge(aggregate)) aggregate
    else {
      val function = aggregate.aggregateFunction
      // Spark shares subexpressions only among the inputs of its declarative functions.
      val filter = aggregate.filter.map(Unshared.ifFallible(_))
      def filtered(input: Expression) = {
        val own =
          if (function.isInstanceOf[DeclarativeAggregate]) input else Unshared.ifFallible(input)
        stage(filter.fold(own)(If(_, own, Literal(null, input.dataType))))
      }
      def checkSkippable(input: Expression) = Refusal.unless(
        !Errors.mayRaise(input),
        s"${function.prettyName} of an expression could raise an error for a row that it skips")
      def reading(inputs: Expression*) = {
        val children = inputs.map(filtered) ++ function.children.drop(inputs.size)
        val changed = function.withNewChildren(children).asInstanceOf[AggregateFunction]
        aggregate.copy(aggregateFunction = changed, filter = None)
      }
      (function, function.children) match {
        case (_: Count, values) =>
          val counted = countedColumn(values.filter(_.nullable), filter)
          val count = Count(counted.fold[Expression](Literal(1))(stage))
          aggregate.copy(aggregateFunction = count, filter = None)
        case (_: Sum, Seq(input)) if input.dataType == FloatType => reading(Cast(input, DoubleType))
        case (_: Average, Seq(input)) if isPlainNumber(input) => reading(Cast(input, DoubleType))
        case (_: First | _: Last | _: AnyValue, Seq(input)) =>
          if (!function.isInstanceOf[Last]) checkSkippable(input)
          reading(input).copy(filter = filter.map(stage))
        case (_, pair) if Lowering.isOfPairs(function) =>
          // Which of the two Spark looks at first differs by the function.
          (if (function.prettyName.startsWith("regr")) pair else pair.tail).foreach(checkSkippable)
          reading(pair: _*)
        case (_: MinBy | _: MaxBy, pair) =>
          checkSkippable(pair.head)
          reading(pair: _*)
        case (_: PivotFirst, pair) =>
          checkSkippable(pair.last)
          Refusal.unless(filter.isEmpty, "a pivot with a FILTER is not supported")
          reading(pair: _*)
        case (_, input +: _) => reading(input)
        case _ => throw Refusal.ofFunction(function)
      }
    }

  private def isPlainNumber(input: Expression) =
    Seq(ByteType, ShortType, IntegerType, LongType, FloatType).contains(input.dataType)

  /** A column whose valid rows are those to count, unless all are. */
  private def countedColumn(nullable: Seq[Expression], filter: Option[Expression]) =
    (nullable, filter) match {
      case (Seq(column: Attribute), None) if Layout.find(column.dataType).exists(_.width > 0) =>
        Some(column)
      case _ =>
        // An AND would go on to evaluate the arguments where the filter is null.
        val conditions = filter.toList ++ nullable.map(IsNotNull)
        val counted = conditions.foldRight[Expression](Literal.TrueLiteral) { (condition, rest) =>
          If(condition, rest, Literal(null, BooleanType))
        }
        if (conditions.isEmpty) None else Some(counted)
    }

  private def stage(input: Expression): Attribute = {
    // A normalised float key has the ID of the column that it is made from.
    val madeKeys = original.groupingExpressions.collect { case key: Alias => key.exprId }
    def named = input match {
      case column: Attribute if !madeKeys.contains(column.exprId) => column
      case _ => Alias(input, s"_input${staged.size}")()
    }
    staged.getOrElseUpdate(Identity.of(input), named).toAttribute
  }
}
