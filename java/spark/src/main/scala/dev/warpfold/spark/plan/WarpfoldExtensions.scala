package dev.warpfold.spark.plan

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, RowToColumnarExec, SparkPlan}

import dev.warpfold.spark.Compatibility
import dev.warpfold.spark.exec.{WarpfoldExec, WarpfoldRowsToColumnsExec}
import dev.warpfold.spark.join.WarpfoldJoinExec

/** Adds the rules to a session. The plugin names this class in `spark.sql.extensions`. */
final class WarpfoldExtensions extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit =
    if (Compatibility.holds) inject(extensions)

  private def inject(extensions: SparkSessionExtensions): Unit = {
    extensions.injectPlannerStrategy(_ => AskedOrder)
    // Adaptive execution shows columnar rules one stage at a time, and only as it runs them. An
    // exchange needs both of its sides in view, and EXPLAIN does not run anything.
    extensions.injectQueryStagePrepRule(_ => ReplaceOperators)
    extensions.injectColumnar { _ =>
      new ColumnarRule {
        override def preColumnarTransitions: Rule[SparkPlan] = ReplaceOperators
        override def postColumnarTransitions: Rule[SparkPlan] = ReplaceTransitions
      }
    }
  }
}

/** Spark's own conversion to columns is interpreted, and makes vectors that we would copy. */
object ReplaceTransitions extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
    case ours: WarpfoldExec => ours.mapChildren(replaced(_, ours.inputOrdinals))
    case join: WarpfoldJoinExec =>
      join.withNewChildren(join.children.zipWithIndex.map {
        case (RowToColumnarExec(relation), side) if join.broadcastSide.contains(side) => relation
        case (child, _) => replaced(child, child.output.indices)
      })
  }

  private def replaced(child: SparkPlan, ordinals: Seq[Int]) = child match {
    case RowToColumnarExec(rows) => WarpfoldRowsToColumnsExec(ordinals, rows)
    case columns => columns
  }
}
