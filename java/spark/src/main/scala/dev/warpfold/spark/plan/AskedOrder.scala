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
    if (plan.isInstanceOf[ReturnAnswer]) mark(plan, isBelowSort = false)
    Nil
  }

  def mayRestOn(operator: SparkPlan): Boolean =
    operator.logicalLink.flatMap(_.getTagValue(IsBelowSort)).getOrElse(true)

  private def mark(plan: LogicalPlan, isBelowSort: Boolean): Unit = {
    if (plan.isInstanceOf[Aggregate] || plan.isInstanceOf[Join]) {
      plan.setTagValue(IsBelowSort, isBelowSort || plan.getTagValue(IsBelowSort).contains(true))
    }
    plan.children.foreach(mark(_, isBelowSort || plan.isInstanceOf[Sort]))
  }
}
