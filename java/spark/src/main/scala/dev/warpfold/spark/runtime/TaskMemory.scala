package dev.warpfold.spark.runtime

import java.util.concurrent.atomic.AtomicInteger

import org.apache.spark.memory.{MemoryConsumer, TaskMemoryManager}

import dev.warpfold.Warpfold

/**
 * One operator's memory in one task. Host memory is reserved from Spark, off the heap if Spark has
 * such memory. The backend's limit is shared evenly among the operators that are running.
 */
final class TaskMemory(manager: TaskMemoryManager, val isOnGpu: Boolean)
    extends MemoryConsumer(manager, manager.pageSizeBytes, manager.getTungstenMemoryMode)
    with AutoCloseable {
  private val limit = Warpfold.memoryLimit()
  private val slots = Container.current.slots
  private var isSharing = false
  @volatile private var thread: Thread = _

  /** Frees the backend's memory when another of the task's operators needs some, if it can. */
  var relieve: () => Boolean = () => false
  var peak = 0L

  def shareOfLimit: Long = limit / Math.max(TaskMemory.sharers.get, 1)

  /** What it can count on, however many tasks start later. */
  def assuredShare: Long = Math.min(limit / slots, shareOfLimit)

  val partBytes: Long = TaskMemory.partBytes

  /** Reserves for buffers on the heap and for the backend, and returns what the backend may use. */
  def reserve(heapBytes: Long, backendBytes: Long): Long = {
    thread = Thread.currentThread
    share(backendBytes > 0)
    val allowed = Math.min(backendBytes, shareOfLimit)
    val wanted = heapBytes + (if (isOnGpu) 0 else allowed)
    if (wanted > getUsed) acquireMemory(wanted - getUsed) else freeMemory(getUsed - wanted)
    peak = Math.max(peak, getUsed)
    if (isOnGpu) allowed else Math.max(getUsed - heapBytes, 0)
  }

  override def spill(size: Long, trigger: MemoryConsumer): Long = {
    // Only the operator's own thread is sure not to be in the middle of a call.
    val mayHelp = !isOnGpu && (trigger ne this) && (Thread.currentThread eq thread)
    val freed = if (mayHelp && relieve()) getUsed else 0
    freeMemory(freed)
    freed
  }

  override def close(): Unit = {
    share(false)
    freeMemory(getUsed)
  }

  private def share(takesPart: Boolean): Unit = if (takesPart != isSharing) {
    TaskMemory.sharers.addAndGet(if (takesPart) 1 else -1)
    isSharing = takesPart
  }
}

object TaskMemory {
  private val sharers = new AtomicInteger

  /** A step on a part takes a few copies of it, beside what the task's operators hold. */
  private val PartShare = 8

  /** The most that a step which holds nothing for long takes in at once. The library has started. */
  def partBytes: Long = Math.min(
    Warpfold.memoryLimit() / Container.current.slots / PartShare,
    Container.batchBytes.toLong)
}
