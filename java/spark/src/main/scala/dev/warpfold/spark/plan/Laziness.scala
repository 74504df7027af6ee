package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.joins.{ShuffledHashJoinExec, SortMergeJoinExec}

/**
 * Which values Spark computes. In the loop that it generates for several operators, a value is
 * computed when something first reads it, so one that a filter or join drops raises no error.
 */
object Laziness {
  val Reason = "a value could raise an error in a row for which Spark does not compute it"

  /** Whether the operator will be part of a generated loop. */
  def isGenerated(plan: SparkPlan): Boolean = plan match {
    case generated: CodegenSupport if plan.conf.wholeStageEnabled && generated.supportCodegen =>
      !plan.expressions.exists(_.exists(isInterpreted)) && !(plan +: plan.children).exists { any =>
        WholeStageCodegenExec.isTooManyFields(plan.conf, any.schema)
      }
    case _ => false
  }

  /** The child's columns that may go uncomputed in some row, given those of its parent that may. */
  def skippedBelow(plan: SparkPlan, child: SparkPlan, skipped: AttributeSet): AttributeSet =
    if (readsAll(plan)) AttributeSet.empty
    else {
      val passedOn = plan match {
        case project: ProjectExec =>
          AttributeSet(project.projectList.filterNot(made => skipped.contains(made)).collect {
            case column: Attribute => column
            case Alias(column: Attribute, _) => column
          })
        case _: LocalLimitExec => child.outputSet -- skipped
        case limit: GlobalLimitExec if limit.offset == 0 => child.outputSet -- skipped
        case _ => AttributeSet.empty
      }
      child.outputSet -- plan.asInstanceOf[CodegenSupport].usedInputs -- passedOn
    }

  /** The columns that are yet to be computed when a row leaves the plan, and that might fail. */
  def pending(plan: SparkPlan): AttributeSet = {
    def ofInput =
      if (readsAll(plan)) AttributeSet.empty
      else AttributeSet.fromAttributeSets(plan.children.map(pending))
    def among(made: Seq[NamedExpression], input: AttributeSet) = AttributeSet(
      made
        .filter(e => Errors.mayRaise(e) || e.references.exists(input.contains))
        .map(_.toAttribute))
    plan match {
      case KeptInSparkExec(_, kept) => pending(kept)
      case _ if !isGenerated(plan) => AttributeSet.empty
      case project: ProjectExec => among(project.projectList, ofInput)
      case aggregate: BaseAggregateExec => among(aggregate.resultExpressions, AttributeSet.empty)
      case _ => ofInput.intersect(plan.outputSet)
    }
  }

  /** Whether computing all of a projection, from all of its input, raises only Spark's errors. */
  def allowsInFull(project: ProjectExec, needs: Needs): Boolean =
    !project.projectList.exists(made => needs.skipped.contains(made) && Errors.mayRaise(made)) &&
      needs.below(project).skipped.intersect(pending(project.child)).isEmpty

  /** The inputs of these joins have loops of their own. */
  private def readsAll(plan: SparkPlan) = plan match {
    case _: SortExec | _: SortMergeJoinExec | _: ShuffledHashJoinExec => true
    case _: BaseAggregateExec => true
    case _ => !isGenerated(plan)
  }

  private def isInterpreted(expression: Expression) =
    expression.isInstanceOf[CodegenFallback] && !expression.isInstanceOf[LeafExpression]
}
