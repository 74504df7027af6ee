package dev.warpfold.spark.runtime

import org.apache.spark.{InterruptibleIterator, SparkContext, TaskContext}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.warpfold.Internals

import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch}

/** What one operator has in one task. It is all freed when the task ends, however it does. */
final class OperatorTask(metrics: Map[String, SQLMetric], val batchRows: Int) {
  val context: TaskContext = TaskContext.get()
  private val shared = TaskMemory.current
  val scope: Scope = Scope.ofTask(context)

  /** For the batches that it gives, which may be in use after it has finished. */
  val batches: Scope = Scope.ofTask(context)

  /** Starts the library, which a task that has no rows never needs. */
  lazy val memory: TaskMemory = {
    count(if (shared.isOnGpu) "gpuTasks" else "cpuTasks", 1)
    context.addTaskFailureListener((_, error) => Library.exitIfFatal(error))
    scope.own(shared.use())
    scope.own[AutoCloseable](() => count("peakMemory", shared.peak))
    shared
  }

  def count(metric: String, amount: Long): Unit = metrics(metric).add(amount)

  def countSpill(bytes: Long): Unit = {
    count("spillSize", bytes)
    Internals.countSpill(context, bytes)
  }

  /** Counts the rows in. */
  def taking(batches: Iterator[Batch]): Iterator[Batch] = counted("numInputRows", batches)

  /** Counts the rows out, leaves out empty batches, and frees what it has after the last. */
  def giving(batches: Iterator[Batch]): Iterator[Batch] = {
    val filled = batches.filter { batch =>
      if (batch.rows == 0) Some(batch).collect { case own: BackendBatch => own.close() }
      batch.rows > 0
    }
    // A task may go on to other partitions, or to other operators, that need the memory.
    counted("numOutputRows", filled) ++ {
      scope.close()
      Nil
    }
  }

  private def counted(metric: String, batches: Iterator[Batch]) =
    new InterruptibleIterator(context, batches).map { batch =>
      count(metric, batch.rows.toLong)
      batch
    }

  /** Counts the rows as handed back to Spark. */
  def handedBack(batches: Iterator[HostBatch]): Iterator[HostBatch] = batches.map { batch =>
    count("sparkRows", batch.rows.toLong)
    batch
  }

  def timed[T](body: => T): T = {
    val start = System.nanoTime
    try body
    finally count("time", System.nanoTime - start)
  }

  /** Times the making of each item. */
  def timedEach[T](items: Iterator[T]): Iterator[T] = new Iterator[T] {
    override def hasNext: Boolean = timed(items.hasNext)
    override def next(): T = timed(items.next())
  }
}

object OperatorTask {

  /** The metrics of every operator that uses the backend. */
  def metrics(context: SparkContext): Map[String, SQLMetric] = Map(
    "numInputRows" -> SQLMetrics.createMetric(context, "number of input rows"),
    "numOutputRows" -> SQLMetrics.createMetric(context, "number of output rows"),
    "time" -> SQLMetrics.createNanoTimingMetric(context, "time in warpfold"),
    "gpuTasks" -> SQLMetrics.createMetric(context, "tasks on the GPU backend"),
    "cpuTasks" -> SQLMetrics.createMetric(context, "tasks on the CPU backend"),
    "sparkRows" -> SQLMetrics.createMetric(context, "rows handed back to Spark"),
    "peakMemory" -> SQLMetrics.createSizeMetric(context, "peak memory of the task's operators")
  )

  def metricsOfSpilling(context: SparkContext): Map[String, SQLMetric] =
    metrics(context) + ("spillSize" -> SQLMetrics.createSizeMetric(context, "spill size"))
}
