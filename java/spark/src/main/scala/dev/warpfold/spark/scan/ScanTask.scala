package dev.warpfold.spark.scan

import java.util.concurrent.Executors
import java.util.concurrent.atomic.LongAdder

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.hadoop.conf.Configuration
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.warpfold.Internals
import org.slf4j.LoggerFactory

import dev.warpfold.WarpfoldException
import dev.warpfold.query.SplitRun
import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch}
import dev.warpfold.spark.runtime.{Container, Daemons, OperatorTask, Scope, TaskMemory}

/**
 * Runs the native plan of each of a task's splits. Whatever stops one, be it the file, an error in
 * a row or a lack of memory, Spark's own operators read that split again. They give the same rows
 * in the same order, so those that were already given are dropped.
 *
 * @param countKept
 *   takes the number of rows that passed a native plan's filter
 */
final private[scan] class ScanTask(
    plan: SplitPlan,
    hadoop: Configuration,
    task: OperatorTask,
    countKept: Long => Unit,
    inSpark: PartitionedFile => Iterator[HostBatch]) {
  import ScanTask._

  private val bytesRead = new LongAdder
  task.context.addTaskCompletionListener[Unit] { context =>
    // Spark's reader sets this as the task ends, so ours are added after that.
    Internals.countInput(context, bytesRead.sum, rows = 0)
  }

  private val threads = Executors.newFixedThreadPool(Readers, new Daemons("warpfold-file-reader"))
  task.scope.own[AutoCloseable](() => threads.shutdown())

  def run(files: Seq[PartitionedFile]): Iterator[Batch] = {
    val splits = files.map(new Split(_)).toArray
    splits.indices.iterator.flatMap { at =>
      splits.slice(at, at + OpenSplits).foreach(_.bytes)
      // What it has read goes with it.
      try splits(at)
      finally splits(at) = null
    }
  }

  /** The rest of the task's memory is for the operator that it feeds. */
  private lazy val memoryLimit: Long = {
    val wanted = if (task.memory.isOnGpu) OnGpu else OnCpu + ForColumn * plan.fields.size
    Math.min(wanted, task.memory.limit / 2)
  }

  private def withRoom[T](step: => T): T = {
    val expected = Math.min(ForColumn * (plan.fields.size + 2), task.memory.usualLimit / 4)
    task.memory.attempt(expected, enough = memoryLimit)(step)
  }

  final private class Split(file: PartitionedFile) extends Iterator[Batch] {
    private lazy val scope = task.scope.own(new Scope)
    private var running = Option.empty[SplitRun]
    private var rowsGiven = 0L
    private val ready = mutable.Queue.empty[BackendBatch]
    private var rest = Option.empty[Iterator[HostBatch]]

    lazy val bytes: SplitBytes = new SplitBytes(
      scope.own(new FileReads(file.toPath, hadoop, threads, bytesRead)),
      file.fileSize,
      Container.batchBytes.toLong * BatchesAhead)

    override def hasNext: Boolean = {
      if (ready.isEmpty && rest.isEmpty) {
        try task.timed(fill())
        catch { case NonFatal(error) if !TaskMemory.endsTask(error) => handBack(error) }
      }
      ready.nonEmpty || rest.exists(_.hasNext)
    }

    override def next(): Batch =
      if (!hasNext) throw new NoSuchElementException("there are no more batches")
      else if (ready.isEmpty) rest.get.next()
      else {
        rowsGiven += ready.head.rows
        ready.dequeue()
      }

    private def fill(): Unit = while (rest.isEmpty && (ready.isEmpty || plan.isGivenWhole)) {
      advance().fold(finish())(ready.enqueue(_))
    }

    private def advance(): Option[BackendBatch] = {
      val run = running.getOrElse(start())
      val onTurn: Runnable = () => Internals.throwIfCancelled(task.context)
      Option(withRoom(run.next(bytes.read(_), onTurn))).map { table =>
        new BackendBatch(table, plan.types, task.batches, run.longestEntries.toVector)
      }
    }

    private def start(): SplitRun = {
      val limit = memoryLimit
      if (limit < LeastLimit) throw new IllegalStateException(s"it may take only $limit bytes")
      val tail = bytes.tail()
      val run = scope.own(withRoom(plan.start(file, tail, limit)))
      running = Some(run)
      scope.own[AutoCloseable](() => running.foreach(count))
      bytes.expect(run.reads.toArray(Array.empty[Array[Long]]).toList)
      run
    }

    private def count(run: SplitRun): Unit = {
      task.count("numOutputRows", run.rowsRead)
      countKept(if (plan.isFiltered) run.rowsKept else run.rowsRead)
      Internals.countInput(task.context, bytes = 0, run.rowsRead)
    }

    private def handBack(why: Throwable): Unit = {
      if (why.getClass == classOf[WarpfoldException]) log.warn(s"Spark reads ${file.toPath}", why)
      else log.info(s"Spark reads ${file.toPath}, because: ${why.getMessage}")
      running = None
      ready.dequeueAll(_ => true).foreach(_.close())
      countKept(rowsGiven)
      task.scope.release(scope)
      task.count("sparkSplits", 1)
      var unseen = rowsGiven
      rest = Some(task.handedBack(inSpark(file).flatMap { batch =>
        val seen = Math.min(unseen, batch.rows.toLong).toInt
        unseen -= seen
        if (seen == batch.rows) None else Some(batch.slice(seen, batch.rows - seen))
      }))
    }

    private def finish(): Unit = {
      task.scope.release(scope)
      rest = Some(Iterator.empty)
    }
  }
}

private object ScanTask {
  private val log = LoggerFactory.getLogger(classOf[ScanTask])

  private val Readers = 8

  /** The footers of the next splits are read while one is decoded. */
  private val OpenSplits = 4

  /** The heap that is read ahead into, in batches. Spark's reader holds a whole row group. */
  private val BatchesAhead = 8

  /** A plan sizes its batches by its limit, and takes a small part of it. */
  private val OnCpu = 256L << 20
  private val ForColumn = 4L << 20
  private val OnGpu = 8L << 30
  private val LeastLimit = 4L << 20
}
