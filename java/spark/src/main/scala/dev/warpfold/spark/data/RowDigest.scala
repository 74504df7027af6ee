package dev.warpfold.spark.data

/** A checksum of rows that does not depend on their order, or on how they were batched. */
final class RowDigest extends Serializable {
  @transient private lazy val hashes = new RowHashes
  private var sum = 0L

  def value: Long = sum

  /** The batch stays usable. */
  def add(batch: Batch): Unit = {
    val slices = batch match {
      case own: BackendBatch => own.download(Int.MaxValue)
      case _ => batch.onHost(Int.MaxValue)
    }
    for (slice <- slices) {
      hashes.foreach(slice.columns, slice.rows)((run, _, count) => sum += total(run, count))
    }
  }

  /** For rows that are known to be the same whenever there are as many. */
  def count(rows: Int): Unit = sum += rows

  private def total(run: Array[Long], count: Int): Long = {
    var result = 0L
    var i = 0
    while (i < count) {
      result += run(i)
      i += 1
    }
    result
  }
}
