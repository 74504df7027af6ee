package dev.warpfold.spark.window

import dev.warpfold.Table
import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch, Projector}
import dev.warpfold.spark.exec.SparkOperator
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.steps.Evaluation

/**
 * Sorts one task's rows and works out their windows: all at once if they fit its memory, and
 * otherwise by a sort that spills and then a few partitions at a time. From a partition that does
 * not fit, or a row that the backend cannot take, the rest go to Spark's own operators.
 */
final private[window] class WindowTask(
    window: LoweredWindow,
    fallback: SparkOperator,
    task: OperatorTask) {
  private val attributes = window.input ++ window.calls.map(_._2)
  private lazy val finishing = new Evaluation(window.results, attributes)
  private lazy val finishingOnHeap = new Projector(window.results, attributes)

  def run(batches: Iterator[Batch]): Iterator[Batch] =
    if (!batches.hasNext) Iterator.empty
    else {
      val staged = new StagedTables(window, batches, task)
      if (window.sort.isEmpty) ofSorted(staged, staged) else ofUnsorted(staged)
    }

  private def ofUnsorted(staged: StagedTables): Iterator[Batch] = {
    val (held, sort) =
      (new HeldRows(window, task, isSorted = false), new SpillingSort(window, task))
    var refused = Seq.empty[Table]
    def sortApart(more: Table*) = refused ++= task.timed(sort.add(held.takeAll() ++ more))
    def spill() = {
      sortApart()
      sort.spill()
    }
    while (refused.isEmpty && task.memory.spillingBy(() => spill())(staged.hasNext)) {
      val table = staged.next()
      if (refused.nonEmpty) refused :+= table
      else if (sort.isStarted || !task.timed(held.offer(table))) sortApart(table)
    }
    def isWhole = refused.isEmpty && !staged.isCutShort
    val results =
      if (isWhole && !held.isEmpty) task.timed(held.takeResults(isLast = true)) else None
    results.map(read).getOrElse {
      if (isWhole) sortApart()
      if (isWhole) ofSorted(sort.sorted, staged)
      else handBack(held.takeAll().iterator ++ refused ++ sort.sorted, staged)
    }
  }

  private def ofSorted(tables: Iterator[Table], staged: StagedTables): Iterator[Batch] = {
    val held = new HeldRows(window, task, isSorted = true)
    var (waiting, isOver) = (Option.empty[Table], false)
    def inSpark() = {
      isOver = true
      val later = if (tables eq staged) Iterator.empty else tables
      handBack(held.takeAll().iterator ++ waiting ++ later, staged)
    }
    Iterator.continually(()).takeWhile(_ => !isOver).flatMap { _ =>
      if (waiting.isEmpty && tables.hasNext) waiting = Some(tables.next())
      val isLast = waiting.isEmpty && !staged.isCutShort
      isOver = isLast
      if (waiting.exists(table => task.timed(held.offer(table)))) {
        waiting = None
        Iterator.empty
      } else if (held.isEmpty) { if (isLast) Iterator.empty else inSpark() }
      else task.timed(held.takeResults(isLast)).map(read).getOrElse(inSpark())
    }
  }

  private def read(results: Table): Iterator[Batch] = {
    val columns = new Table(HeldRows.columnsOf(results): _*)
    val all = new BackendBatch(columns, attributes.map(_.dataType), task.batches)
    task.scope.release(results)
    task.timedEach(finishing(all, task)(finishingOnHeap(_)))
  }

  /** The tables are freed as Spark's sort takes their rows. */
  private def handBack(tables: Iterator[Table], staged: StagedTables): Iterator[HostBatch] = {
    val taken = tables.flatMap { table =>
      HostBatch.download(table, window.input.map(_.dataType), WindowTask.SliceRows) ++ {
        task.scope.release(table)
        Nil
      }
    }
    fallback.run(task.handedBack(taken ++ staged.rest))
  }
}

private object WindowTask {
  private val SliceRows = 1 << 16
}
