package dev.warpfold.spark

import org.apache.spark.sql.{Row, SparkSession}
import org.apache.spark.sql.catalyst.CatalystTypeConverters
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange.{EnsureRequirements, ShuffleExchangeExec}
import org.junit.jupiter.api.Assertions.assertEquals

import dev.warpfold.spark.aggregate.WarpfoldAggregateExec
import dev.warpfold.spark.plan.{ReplaceOperators, ReplaceTransitions}

/** Runs an aggregation with warpfold on one side of its exchange, and Spark on the other. */
object MixedStages {
  def collect(spark: SparkSession, query: String, sparkMerges: Boolean): Seq[Row] = {
    val frame = spark.sql(query)
    val planned = EnsureRequirements()(frame.queryExecution.sparkPlan)
    val mixed =
      if (sparkMerges) {
        planned.transformUp { case exchange: ShuffleExchangeExec =>
          exchange.mapChildren(ReplaceOperators(_))
        }
      } else {
        val cut = planned.transformUp { case exchange: ShuffleExchangeExec =>
          RDDScanExec(exchange.output, prepared(exchange).execute(), "partial")
        }
        ReplaceOperators(cut)
      }
    assertEquals(1, mixed.collect { case ours: WarpfoldAggregateExec => ours }.size)
    val toRow = CatalystTypeConverters.createToScalaConverter(frame.schema)
    prepared(mixed).executeCollect().toList.map(toRow(_).asInstanceOf[Row])
  }

  private def prepared(plan: SparkPlan) =
    ReplaceTransitions(ApplyColumnarRulesAndInsertTransitions(Nil, outputsColumnar = false)(plan))
}
