package dev.warpfold.spark.runtime

import java.time.Duration
import java.util.concurrent.{ScheduledThreadPoolExecutor, TimeUnit}

import scala.annotation.tailrec

import org.apache.spark.TaskContext
import org.apache.spark.sql.warpfold.Internals

import dev.warpfold.{OutOfMemoryException, StreamingGroupBy}

/**
 * Tasks keep to their shares of the limit between calls, but a call's scratch may take it all. Work
 * that is too large for a share goes back to Spark before it starts, so it never waits here.
 */
object Shortage {
  val LongestWait: Duration = Duration.ofSeconds(30)
  private val LongestPauseMillis = 50L

  private lazy val timer = {
    val daemon = new ScheduledThreadPoolExecutor(1, new Daemons("warpfold-kill-watcher"))
    daemon.setKeepAliveTime(10, TimeUnit.SECONDS)
    daemon.allowCoreThreadTimeOut(true)
    daemon.setRemoveOnCancelPolicy(true)
    daemon
  }

  /** Tries a step again while it is short of memory. It must lose nothing when it fails. */
  def retry[T](step: => T): T = {
    val start = System.nanoTime
    @tailrec def attempt(pauseMillis: Long): T = {
      val result =
        try Some(step)
        catch {
          case _: OutOfMemoryException if System.nanoTime - start < LongestWait.toNanos => None
        }
      result match {
        case Some(value) => value
        case None =>
          Internals.throwIfCancelled(TaskContext.get())
          Thread.sleep(pauseMillis)
          attempt(Math.min(2 * pauseMillis, LongestPauseMillis))
      }
    }
    attempt(1)
  }

  /** Until the result is closed. Spark only sets a flag, which a waiting call cannot see. */
  def endWaitOnKill(task: TaskContext, stream: StreamingGroupBy): AutoCloseable = {
    val look: Runnable = () => if (task.isInterrupted()) stream.stopWaiting()
    val pause = LongestPauseMillis
    val watch = timer.scheduleWithFixedDelay(look, pause, pause, TimeUnit.MILLISECONDS)
    () => watch.cancel(false)
  }
}
