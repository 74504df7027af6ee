package org.apache.spark.sql.warpfold

import org.apache.spark.{PartitionIdPassthrough, Partitioner, ShuffleDependency}
import org.apache.spark.rdd.RDD
import org.apache.spark.serializer.Serializer
import org.apache.spark.shuffle.ShuffleWriteProcessor
import org.apache.spark.sql.catalyst.InternalRow

import dev.warpfold.spark.data.RowDigest

/**
 * What a shim makes a shuffle's dependency from.
 *
 * @param records
 *   each with its partition
 * @param digest
 *   what making them fills. It is sent to a task in one piece with them, so they share one copy
 */
final class Shuffle(
    val records: RDD[Product2[Int, InternalRow]],
    val partitions: Int,
    val serializer: Serializer,
    val processor: ShuffleWriteProcessor,
    val digest: Option[RowDigest]) {
  def partitioner: Partitioner = new PartitionIdPassthrough(partitions)
}

object Shuffle {
  type Dependency = ShuffleDependency[Int, InternalRow, InternalRow]
}
