package dev.warpfold.spark.window

import dev.warpfold.{
  CudfColumnSizeOverflowException,
  DType,
  OrderByArg,
  OutOfMemoryException,
  Scalar,
  Table
}
import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch, Projector}
import dev.warpfold.spark.exec.{Input, SparkOperator}
import dev.warpfold.spark.runtime.{OperatorTask, Scope}
import dev.warpfold.spark.steps.Evaluation

/**
 * Sorts one task's rows and works out their windows, all at once in the backend. If they do not fit
 * its memory, or if Spark's arithmetic might overflow on them, they go to Spark's own operators.
 */
final private[window] class WindowTask(
    window: LoweredWindow,
    fallback: SparkOperator,
    task: OperatorTask) {
  private val staging = new Projector(window.staged, window.input)
  private val measures = new Array[Double](window.limits.size)

  /** Always holds every row that has been taken in and may be given, in some form. */
  private var tables = Vector.empty[Table]
  private var rows = 0L
  private var bytes = 0L

  /** The rows that were left when those past the limit were last dropped. */
  private var keptRows = 0L

  private lazy val nativeStaging = new Evaluation(window.staged, window.input)

  def run(batches: Iterator[Batch]): Iterator[Batch] = {
    val input = new Input(batches, task.batchRows)
    var refused = Option.empty[HostBatch]
    while (refused.isEmpty && input.hasNext) {
      // A scan's batches count against its own limit until they are joined.
      input.joinedBytes = task.memory.partBytes
      input.next() match {
        case batch: HostBatch => refused = task.timed(take(batch))
        case batch =>
          task
            .timed(takeNatively(batch))
            .foreach(left => input.putBack(left.onHost(task.batchRows)))
      }
    }
    if (refused.isEmpty && tables.isEmpty) Iterator.empty
    else {
      val results = if (refused.isEmpty) task.timed(ifItFits(compute())) else None
      results.fold[Iterator[Batch]](handBack(refused.iterator ++ input.onHost))(read)
    }
  }

  /** Returns the batch if it must go by way of the heap. */
  private def takeNatively(batch: Batch): Option[Batch] =
    batch.inBackend.fold(Option(batch)) { own =>
      val isAdded = Scope { scope =>
        nativeStaging.natively(own).map(scope.own).exists { staged =>
          val table = scope.own(new Table(staged.columns: _*))
          // Joining one table decodes its dictionaries, so that its size is known from here on.
          def isEncoded = staged.columns.exists(_.getType == DType.DICTIONARY32)
          add(staged.rows, staged.sizes.sum, heapBytes = 0) {
            if (isEncoded) Table.concatenate(table) else new Table(staged.columns: _*)
          }
        }
      }
      if (isAdded) own.close()
      Some(own).filterNot(_ => isAdded)
    }

  /** Returns the rows that it could not take. Spark decides what becomes of one with an error. */
  private def take(batch: HostBatch): Option[HostBatch] = {
    var (taken, hasFailed) = (0, false)
    staging(batch, _ => hasFailed = true).forall { staged =>
      val isAdded =
        !hasFailed && isWithinLimits(staged) && add(staged.rows, staged.size, staged.size)(
          staged.upload())
      if (isAdded) taken += staged.rows
      isAdded
    }
    if (taken == batch.rows) None else Some(batch.slice(taken, batch.rows - taken))
  }

  private def isWithinLimits(staged: HostBatch) =
    window.limits.zipWithIndex.forall { case (limit, index) =>
      measures(index) = limit.measure(measures(index), staged.columns(limit.column))
      limit.allows(measures(index))
    }

  private def add(newRows: Int, newBytes: Long, heapBytes: Long)(table: => Table): Boolean = {
    // Waiting for as many new rows as were kept, it sorts each row only a few times.
    if (rows > 2 * keptRows) window.mostRank.foreach(most => ifItFits(keepFirst(most)))
    val (allRows, allBytes) = (rows + newRows, bytes + newBytes)
    // The rows are held twice while they are joined or sorted, beside the sort's own memory.
    val needed =
      2 * allBytes + allRows * Math.max(WindowTask.SortBytes, 16 * window.calls.size + 16)
    task.memory.reserve(heapBytes, needed) >= needed && ifItFits {
      tables :+= task.scope.own(table)
      rows = allRows
      bytes = allBytes
    }.nonEmpty
  }

  private def sort(): Unit = {
    if (tables.size > 1) replace(Table.concatenate(tables: _*))
    val order = window.sort.map { by =>
      if (by.isAscending) OrderByArg.asc(by.column, by.hasNullsFirst)
      else OrderByArg.desc(by.column, !by.hasNullsFirst)
    }
    if (order.nonEmpty) replace(tables.head.orderBy(order: _*))
  }

  /** A row's rank only grows as more come, so one that is past the limit stays so. */
  private def keepFirst(most: Int): Unit = Scope { scope =>
    sort()
    val ranks = new WindowCalls(window, tables.head, scope).results.head
    replace(tables.head.filter(scope.own(ranks.lessOrEqualTo(scope.own(Scalar.fromInt(most))))))
    keptRows = tables.head.getRowCount
    rows = keptRows
    bytes = window.staged.indices.map(tables.head.getColumn(_).getDeviceMemorySize).sum
  }

  private def compute(): Table = {
    window.mostRank.fold(sort())(keepFirst)
    Scope { scope =>
      val made = new WindowCalls(window, tables.head, scope).results
      val input = window.input.indices.map(tables.head.getColumn)
      replace(new Table(input ++ made: _*))
    }
    tables.head
  }

  private def replace(table: Table): Unit = {
    tables.foreach(task.scope.release)
    tables = Vector(task.scope.own(table))
  }

  private def ifItFits[T](body: => T): Option[T] =
    try Some(body)
    catch { case _: OutOfMemoryException | _: CudfColumnSizeOverflowException => None }

  private def read(results: Table): Iterator[Batch] = {
    val attributes = window.input ++ window.calls.map(_._2)
    task.memory.reserve(0, bytes + rows * window.calls.map(_._2.dataType.defaultSize).sum)
    val columns = new Table(attributes.indices.map(results.getColumn): _*)
    val all = new BackendBatch(columns, attributes.map(_.dataType), task.batches)
    task.scope.release(results)
    lazy val finish = new Projector(window.results, attributes)
    task.timedEach(new Evaluation(window.results, attributes)(all, task)(finish(_))) ++ {
      task.memory.reserve(0, 0)
      Nil
    }
  }

  private def handBack(rest: Iterator[HostBatch]): Iterator[HostBatch] = {
    // Spark's sort needs this memory, and the tables are freed as it takes their rows.
    task.memory.reserve(0, 0)
    val taken = tables.iterator.flatMap { table =>
      HostBatch.download(table, window.input.map(_.dataType), WindowTask.SliceRows) ++ {
        task.scope.release(table)
        Nil
      }
    }
    fallback.run(task.handedBack(taken ++ rest))
  }
}

private object WindowTask {
  private val SortBytes = 32
  private val SliceRows = 1 << 16
}
