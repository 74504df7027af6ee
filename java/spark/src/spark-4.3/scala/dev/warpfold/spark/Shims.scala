package dev.warpfold.spark

import org.apache.spark.sql.catalyst.expressions.EvalMode
import org.apache.spark.sql.catalyst.expressions.aggregate.{CollectList, CollectSet, Sum}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

/** Where this Spark differs from the other. */
object Shims {
  final val SparkRelease = "4.3"
  final val ScalaRelease = "2.13"

  /** Whether `collect_set` keeps one zero and one NaN. */
  final val NormalisesSets = true

  def evalMode(sum: Sum): EvalMode.Value = sum.evalContext.evalMode

  def keepsNulls(collect: CollectList): Boolean = !collect.ignoreNulls

  def keepsNulls(collect: CollectSet): Boolean = !collect.ignoreNulls

  /** By checksums of its rows, Spark's exchange notices a retried task that gave other ones. */
  def needsOwnExchange(exchange: ShuffleExchangeExec): Boolean =
    exchange.pipelined || exchange.conf.shuffleChecksumMismatchFullRetryEnabled && !exchange.child.deterministic

  /** A percentile between two values, to the last bit. */
  def interpolate(low: Double, high: Double, position: Double): Double =
    low + (position - Math.floor(position)) * (high - low)
}
