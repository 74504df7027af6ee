package dev.warpfold.spark.runtime

import java.util.concurrent.{Semaphore, TimeUnit}

import scala.concurrent.duration._

import org.apache.spark.{BarrierTaskContext, TaskContext}
import org.apache.spark.sql.warpfold.Internals

/**
 * Divides a GPU's memory among the tasks that run at once. Where that would leave each too little
 * for large batches, fewer have it at a time, and the others wait.
 */
final class GpuTurns(divided: Long, slots: Int) {
  import GpuTurns._

  /** The bytes of a task that has a turn. */
  val share: Long = Math.max(divided / slots, Math.min(divided, LeastShare))

  private val turns = new Semaphore(Math.min(divided / share, slots.toLong).toInt, true)

  /**
   * Whether it got one. Those that have turns may be waiting for this task, at a barrier or for a
   * cached block, so after a time it goes on without, and Spark does what it has no room for.
   */
  def take(task: TaskContext): Boolean = {
    val deadline = (if (task.isInstanceOf[BarrierTaskContext]) Duration.Zero else Patience).fromNow
    var hasTurn = turns.tryAcquire(0, TimeUnit.MILLISECONDS)
    while (!hasTurn && deadline.hasTimeLeft()) {
      // Spark only sets a flag when it kills a task.
      Internals.throwIfCancelled(task)
      hasTurn = turns.tryAcquire(LookMillis, TimeUnit.MILLISECONDS)
    }
    hasTurn
  }

  def giveBack(): Unit = turns.release()
}

private object GpuTurns {
  private val LeastShare = 1L << 30
  private val Patience = 2.minutes
  private val LookMillis = 100L
}
