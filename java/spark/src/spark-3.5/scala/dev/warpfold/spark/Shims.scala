package dev.warpfold.spark

import org.apache.spark.sql.catalyst.expressions.EvalMode
import org.apache.spark.sql.catalyst.expressions.aggregate.{CollectList, CollectSet, Sum}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

/** Where this Spark differs from the other. */
object Shims {
  final val SparkRelease = "3.5"
  final val ScalaRelease = "2.12"

  /** Whether `collect_set` keeps one zero and one NaN. */
  final val NormalisesSets = false

  def evalMode(sum: Sum): EvalMode.Value = sum.evalMode

  def keepsNulls(collect: CollectList): Boolean = false

  def keepsNulls(collect: CollectSet): Boolean = false

  def needsOwnExchange(exchange: ShuffleExchangeExec): Boolean = false

  /** A percentile between two values, to the last bit. */
  def interpolate(low: Double, high: Double, position: Double): Double =
    (Math.ceil(position) - position) * low + (position - Math.floor(position)) * high
}
