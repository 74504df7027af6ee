package dev.warpfold.spark.runtime

import java.util.concurrent.ThreadFactory

/** Threads that keep neither the process alive nor the thread-locals of the task that made them. */
final class Daemons(name: String) extends ThreadFactory {
  override def newThread(work: Runnable): Thread = {
    val thread = new Thread(null, work, name, 0, false)
    thread.setDaemon(true)
    thread
  }
}
