package dev.warpfold.spark.runtime

import scala.collection.mutable

import org.apache.spark.TaskContext

/** Owns things that must be closed. */
final class Scope extends AutoCloseable {
  private val owned = mutable.ArrayBuffer.empty[AutoCloseable]

  def own[T <: AutoCloseable](thing: T): T = synchronized {
    owned += thing
    thing
  }

  /** Closes one thing early, unless the whole scope has been. */
  def release(thing: AutoCloseable): Unit = synchronized {
    val index = owned.indexWhere(_ eq thing)
    if (index >= 0) owned.remove(index).close()
  }

  /** Closes everything, the newest first, even if some fail. */
  override def close(): Unit = synchronized {
    var failure: Exception = null
    while (owned.nonEmpty) {
      try owned.remove(owned.size - 1).close()
      catch { case error: Exception => if (failure == null) failure = error }
    }
    if (failure != null) throw failure
  }
}

object Scope {

  /** It is closed when the task ends, however it does. */
  def ofTask(task: TaskContext): Scope = {
    val scope = new Scope
    task.addTaskCompletionListener[Unit](_ => scope.close())
    scope
  }

  def apply[T](body: Scope => T): T = {
    val scope = new Scope
    try body(scope)
    finally scope.close()
  }
}
