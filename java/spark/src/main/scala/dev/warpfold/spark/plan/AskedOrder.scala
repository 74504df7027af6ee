package dev.warpfold.spark.plan

import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy}

/**
 * Notes which aggregates and joins have a sort of the query's own above them, and plans nothing. Spark drops
 * a sort that its sort aggregate or merge join satisfies, which leaves no trace in the physical plan.
 */
object AskedOrder extends SparkStrategy {
  private val IsBelowSort = TreeNodeTag[Boolean]("warpfold.isBelowSort")

  override def apply(plan: LogicalPlan): Seq[SparkPlan] = {
    if (plan.isInstanceOf[ReturnAnswer]) mark(plan, isBelowSort = false, isNear = false)
    Nil
  }

  def mayRestOn(operator: SparkPlan): Boolean =
    operator.logicalLink.flatMap(_.getTagValue(IsBelowSort)).getOrElse(true)

  /** @param isNear that no aggregate lies between, whose own order would hide a join's */
  private def mark(plan: LogicalPlan, isBelowSort: Boolean, isNear: Boolean): Unit = {
    val isAggregate = plan.isInstanceOf[Aggregate]
    if (isAggregate || plan.isInstanceOf[Join]) {
      val isMarked = plan.getTagValue(IsBelowSort).contains(true)
      plan.setTagValue(IsBelowSort, isMarked || isBelowSort && (isAggregate || isNear))
    }
    val isSort = plan.isInstanceOf[Sort]
    plan.children.foreach(mark(_, isBelowSort || isSort, isSort || isNear && !isAggregate))
  }
}
