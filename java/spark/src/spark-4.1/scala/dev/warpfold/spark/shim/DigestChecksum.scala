package dev.warpfold.spark.shim

import org.apache.spark.shuffle.checksum.RowBasedChecksum
import org.apache.spark.sql.warpfold.Shuffle

import dev.warpfold.spark.data.RowDigest

/** Reports a task's digest as a checksum. The records are batches, whose bounds mean nothing. */
final private class DigestChecksum(digest: RowDigest) extends RowBasedChecksum {
  override def getValue: Long = digest.value
  override protected def calculateRowChecksum(key: Any, value: Any): Long = 0
}

private object DigestChecksum {

  /** Spark wants one for each partition, and only compares their combination. */
  def forPartitions(shuffle: Shuffle): Array[RowBasedChecksum] =
    shuffle.digest.toArray.flatMap { digest =>
      val empty = new DigestChecksum(new RowDigest)
      Array[RowBasedChecksum](new DigestChecksum(digest)).padTo(shuffle.partitions, empty)
    }
}
