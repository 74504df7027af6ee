package dev.warpfold.spark.exec

import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch}
import dev.warpfold.spark.runtime.TaskMemory

/** Batches, in front of which those that were taken and not used can be put back. */
final class Input(source: Iterator[Batch], batchRows: Int) extends Iterator[Batch] {
  private var returned = List.empty[Iterator[Batch]]

  /** The backend's batches are joined until they come to this. A scan's fit a cache. */
  var joinedBytes = 0L
  var joinedRows: Int = batchRows

  def putBack(batches: Iterator[Batch]): Unit = returned ::= batches

  def onHost: Iterator[HostBatch] = {
    joinedBytes = 0
    flatMap(_.onHost(batchRows))
  }

  override def hasNext: Boolean = {
    returned = returned.dropWhile(!_.hasNext)
    returned.nonEmpty || source.hasNext
  }

  override def next(): Batch = take() match {
    case first: BackendBatch => joined(first)
    case other => other
  }

  private def take() = if (hasNext && returned.nonEmpty) returned.head.next() else source.next()

  private def joined(first: BackendBatch): BackendBatch = {
    var (others, rows, bytes) = (Vector.empty[BackendBatch], first.rows, first.sizes.sum)
    while (rows < joinedRows && bytes < joinedBytes && hasNext) take() match {
      case next: BackendBatch if bytes + next.sizes.sum <= joinedBytes =>
        others :+= next
        rows += next.rows
        bytes += next.sizes.sum
      case next =>
        putBack(Iterator.single(next))
        bytes = joinedBytes
    }
    if (others.isEmpty) first
    else {
      val all = TaskMemory.current.ifItFits(bytes)(first.followedBy(others))
      if (all.nonEmpty) (first +: others).foreach(_.close())
      else {
        putBack(others.iterator)
        joinedBytes = 0
      }
      all.getOrElse(first)
    }
  }
}
