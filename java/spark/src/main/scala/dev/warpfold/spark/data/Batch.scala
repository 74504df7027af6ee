package dev.warpfold.spark.data

/** Some rows: on the heap, in the backend's memory, or as a shuffle's records. Use each once. */
trait Batch {
  def rows: Int

  /** What has to be copied comes in slices of at most this many rows. */
  def onHost(sliceRows: Int): Iterator[HostBatch]

  /** Nothing if it is columns on the heap, or if the backend has no room. It then stays usable. */
  def inBackend: Option[BackendBatch]

  def select(ordinals: Seq[Int]): Batch
}

object Batch {

  /** Cuts it until each part has at most so many bytes, or one row. */
  private[data] def parts[B <: Batch](batch: B, mostBytes: Long)(size: B => Long)(
      slices: (B, Int) => Iterator[B]): Iterator[B] =
    if (batch.rows == 1 || size(batch) <= mostBytes) Iterator.single(batch)
    else {
      val count = size(batch) / Math.max(mostBytes, 1) + 1
      val rows = ((batch.rows + count - 1) / count).toInt
      slices(batch, rows).flatMap(parts(_, mostBytes)(size)(slices))
    }
}
