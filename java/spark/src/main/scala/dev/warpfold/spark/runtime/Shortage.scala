package dev.warpfold.spark.runtime

import java.time.Duration

import scala.annotation.tailrec

import dev.warpfold.OutOfMemoryException

/** Tasks keep to their shares of the limit between calls, but a call's scratch may take it all. */
object Shortage {
  val LongestWait: Duration = Duration.ofSeconds(30)
  private val LongestPauseMillis = 50L

  /** Tries a step again while it is short of memory. It must lose nothing when it fails. */
  def outlast[T](step: => T): T = {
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
          Thread.sleep(pauseMillis)
          attempt(Math.min(2 * pauseMillis, LongestPauseMillis))
      }
    }
    attempt(1)
  }
}
