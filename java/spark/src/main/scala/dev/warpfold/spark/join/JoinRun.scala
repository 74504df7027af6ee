package dev.warpfold.spark.join

import java.util.Arrays

import org.apache.spark.sql.warpfold.Internals
import org.slf4j.LoggerFactory

import dev.warpfold.{CudaException, Table, WarpfoldException}
import dev.warpfold.query.PushedRun
import dev.warpfold.spark.data.{BackendBatch, Batch}
import dev.warpfold.spark.runtime.{OperatorTask, Scope}
import dev.warpfold.spark.steps.Nodes.Node

/**
 * One run of a native join, which closes the batches that it takes.
 *
 * @param sources
 *   of the left side and of the right
 * @param inputs
 *   for each source that is pushed, its side and its batches
 */
final private[join] class JoinRun(
    join: NativeJoin,
    sources: Seq[Node],
    inputs: Seq[(Int, Iterator[BackendBatch])],
    task: OperatorTask)
    extends Iterator[Batch]
    with AutoCloseable {
  private val memory = task.memory
  private val scope = task.scope.own(new Scope)

  private var started = Option.empty[PushedRun]

  private def run = started.getOrElse {
    started = Some(start())
    started.get
  }

  private def start() = scope.own(memory.insist(0) {
    new PushedRun(
      sources.head,
      join.zone,
      Arrays.asList(join.steps(sources.last): _*),
      memory.usualLimit)
  })

  /** Of each of the join's columns, as in [[BackendBatch]]. */
  private val longestEntries = new Array[Long](join.firstOf(1) + join.sides.last.staged.size + 1)

  /** What it asks to have free: for the table while that is built, and for the batch in hand. */
  private var builtBytes = 0L
  private var wantedRoom = 0L
  private var ready = Option.empty[Table]
  private var isDone = false

  override def hasNext: Boolean = {
    while (ready.isEmpty && !isDone) {
      Internals.throwIfCancelled(task.context)
      ready = Option(task.timed(memory.insist(wantedRoom)(run.next()))).map(scope.own)
      if (ready.isEmpty && run.isDone) close()
      else if (ready.isEmpty && run.wantedInput >= 0) (feed _).tupled(inputs(run.wantedInput))
    }
    ready.nonEmpty
  }

  override def next(): Batch = {
    if (!hasNext) throw new NoSuchElementException("there are no more batches")
    val table = ready.get
    val columns = new Table((0 until table.getNumberOfColumns).map(table.getColumn): _*)
    ready = None
    scope.release(table)
    new BackendBatch(columns, join.types, task.batches, join.wanted.map(longestEntries).toVector)
  }

  private def feed(side: Int, batches: Iterator[BackendBatch]): Unit =
    if (!memory.spillingBy(() => run.spill())(batches.hasNext)) run.push(null)
    else
      Scope { brief =>
        val batch = brief.own(batches.next())
        for (at <- batch.types.indices; place = join.firstOf(side) + at) {
          longestEntries(place) = Math.max(longestEntries(place), batch.longestEntries(at))
        }
        val bytes = batch.sizes.sum + JoinRun.IndexBytes * batch.rows
        builtBytes = if (side == join.builtSide) builtBytes + bytes else 0
        wantedRoom = JoinRun.Copies * (builtBytes + bytes)
        val columns = brief.own(new Table(batch.columns: _*))
        memory.insist(wantedRoom)(run.push(columns))
      }

  override def close(): Unit = if (!isDone) {
    isDone = true
    started.foreach(own => task.countSpill(own.spilledBytes))
    task.scope.release(scope)
  }
}

private[join] object JoinRun {

  /** The library spills a side that has a third of its room. */
  private val Copies = 3
  private val IndexBytes = 16L

  private val log = LoggerFactory.getLogger(classOf[JoinRun])

  /** Whether Spark's own join may do better. If so, the reason is logged. */
  def isOurFailure(error: Throwable): Boolean = {
    val isOurs = error.isInstanceOf[WarpfoldException] && !error.isInstanceOf[CudaException]
    if (isOurs) log.info(s"Spark joins some rows, because: ${error.getMessage}")
    isOurs
  }
}
