package dev.warpfold.spark.window

import dev.warpfold.{DType, Table}
import dev.warpfold.spark.data.{Batch, HostBatch, Projector}
import dev.warpfold.spark.exec.Input
import dev.warpfold.spark.runtime.{OperatorTask, Scope}
import dev.warpfold.spark.steps.Evaluation

/**
 * A window's input as tables of its staged columns, which the task's scope owns. They end early at
 * a row that only Spark can take: one that raises an error, may overflow, or finds no room.
 */
final private[window] class StagedTables(
    window: LoweredWindow,
    batches: Iterator[Batch],
    task: OperatorTask)
    extends Iterator[Table] {
  private val input = new Input(batches, task.batchRows)
  private val staging = new Projector(window.staged, window.input)
  private lazy val nativeStaging = new Evaluation(window.staged, window.input)
  private val measures = new Array[Double](window.limits.size)
  private var ready = Option.empty[Table]
  private var hasRefused = false

  /** Whether there are rows after the last table. */
  def isCutShort: Boolean = hasRefused

  /** The rows that have not been staged. */
  def rest: Iterator[HostBatch] = input.onHost

  override def hasNext: Boolean = {
    while (ready.isEmpty && !hasRefused && input.hasNext) {
      // A scan's batches count against its own limit until they are joined.
      input.joinedBytes = task.memory.partBytes / 2
      val batch = input.next()
      ready = task
        .timed(batch match {
          case host: HostBatch => fromHeap(host)
          case _ => natively(batch)
        })
        .map(task.scope.own)
    }
    ready.nonEmpty
  }

  override def next(): Table = {
    if (!hasNext) throw new NoSuchElementException("there are no more tables")
    try ready.get
    finally ready = None
  }

  /** Puts the batch back if it must go by way of the heap. */
  private def natively(batch: Batch): Option[Table] = {
    val own = batch.inBackend
    val table = own.flatMap { rows =>
      Scope { scope =>
        nativeStaging.natively(rows).map(scope.own).flatMap { staged =>
          val columns = new Table(staged.columns: _*)
          // Joining one table decodes its dictionaries, so that its size is known from here on.
          if (!staged.columns.exists(_.getType == DType.DICTIONARY32)) Some(columns)
          else {
            scope.own(columns)
            task.memory.ifItFits(staged.sizes.sum)(Table.concatenate(columns))
          }
        }
      }
    }
    if (table.isEmpty) input.putBack(own.getOrElse(batch).onHost(task.batchRows))
    else own.foreach(_.close())
    table
  }

  /** Takes the first rows, and puts the others back. */
  private def fromHeap(batch: HostBatch): Option[Table] = {
    var hasFailed = false
    val first = batch.parts(task.memory.partBytes).next()
    val staged = staging(first, _ => hasFailed = true).find(_ => true).filter(_.rows > 0)
    val table = staged.filter(!hasFailed && isWithinLimits(_)).flatMap { rows =>
      task.memory.ifItFits(rows.size)(rows.upload())
    }
    val taken = table.fold(0)(_.getRowCount.toInt)
    hasRefused = table.isEmpty
    if (taken < batch.rows) {
      input.putBack(batch.slice(taken, batch.rows - taken).slices(first.rows))
    }
    table
  }

  private def isWithinLimits(staged: HostBatch) =
    window.limits.zipWithIndex.forall { case (limit, index) =>
      measures(index) = limit.measure(measures(index), staged.columns(limit.column))
      limit.allows(measures(index))
    }
}
