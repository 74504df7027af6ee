package dev.warpfold.spark.shim

import org.apache.spark.ShuffleDependency
import org.apache.spark.sql.catalyst.expressions.{EvalMode, Expression, TimestampAddInterval}
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.warpfold.Shuffle

final class Shim41 extends Shim {
  override def evalMode(sum: Sum): EvalMode.Value = sum.evalContext.evalMode

  override def checksRetries(conf: SQLConf): Boolean =
    conf.shuffleOrderIndependentChecksumEnabled || conf.shuffleChecksumMismatchFullRetryEnabled

  override def later(time: Expression, interval: Expression, zone: String): Expression =
    TimestampAddInterval(time, interval, Some(zone))

  override def dependency(shuffle: Shuffle, conf: SQLConf): Shuffle.Dependency =
    new ShuffleDependency(
      shuffle.records,
      shuffle.partitioner,
      shuffle.serializer,
      shuffleWriterProcessor = shuffle.processor,
      rowBasedChecksums = DigestChecksum.forPartitions(shuffle),
      checksumMismatchFullRetryEnabled = conf.shuffleChecksumMismatchFullRetryEnabled
    )
}
