package dev.warpfold.spark.shim

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.catalyst.expressions.{EvalMode, Expression}
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateFunction, Sum}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.warpfold.Shuffle

/**
 * Where the classes of Spark's releases differ. Each release has an implementation that is compiled
 * against it, and all other code is compiled against the oldest for its Scala.
 */
trait Shim {
  def evalMode(sum: Sum): EvalMode.Value

  /** Of `collect_list` or `collect_set`. */
  def keepsNulls(collect: AggregateFunction): Boolean = false

  /** A timestamp plus an interval of days and time. */
  def later(time: Expression, interval: Expression, zone: String): Expression

  def isPipelined(exchange: ShuffleExchangeExec): Boolean = false

  /** Whether Spark compares checksums to notice that a retried task gave other rows. */
  def checksRetries(conf: SQLConf): Boolean = false

  def dependency(shuffle: Shuffle, conf: SQLConf): Shuffle.Dependency
}

object Shim {

  /** Such as 4.1. */
  val sparkRelease: String = SPARK_VERSION.split('.').take(2).mkString(".")

  def className: String = s"${classOf[Shim].getName}${sparkRelease.replace(".", "")}"

  lazy val current: Shim =
    Class.forName(className).getConstructor().newInstance().asInstanceOf[Shim]
}
