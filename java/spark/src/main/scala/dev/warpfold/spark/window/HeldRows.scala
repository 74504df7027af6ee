package dev.warpfold.spark.window

import dev.warpfold.{ColumnVector, CudfColumnSizeOverflowException, Scalar, Table}
import dev.warpfold.spark.runtime.{OperatorTask, Scope}

/**
 * Staged rows in the backend's memory, and the work on them. A step that does not fit loses none.
 * The task's scope owns every table.
 */
final private[window] class HeldRows(window: LoweredWindow, task: OperatorTask, isSorted: Boolean) {
  import HeldRows._

  private var tables = Vector.empty[Table]
  private var rows = 0L
  private var bytes = 0L

  /** The rows that were left when those past a group limit were last dropped. */
  private var keptRows = 0L

  def isEmpty: Boolean = tables.isEmpty

  /** Adds the table if there is then still room to work on them all. */
  def offer(table: Table): Boolean = {
    // Waiting for as many new rows as were kept, it sorts each row only a few times.
    if (rows > 2 * keptRows) window.mostRank.foreach(most => ifItFits(keepFirst(most)))
    val (allRows, allBytes) = (rows + table.getRowCount, bytes + sizeOf(table))
    val needed = scratch(allRows, allBytes)
    val fits = allRows <= Int.MaxValue && task.memory.makeRoom(needed) >= needed
    if (fits) {
      tables :+= table
      rows = allRows
      bytes = allBytes
    }
    fits
  }

  /** Hands over its tables. */
  def takeAll(): Vector[Table] =
    try tables
    finally hold(Vector.empty)

  /**
   * The input's columns and the calls' for the partitions that have ended, if there are any and
   * they fit. It keeps the others.
   */
  def takeResults(isLast: Boolean): Option[Table] = ifItFits(Scope { scope =>
    val all = sorted()
    val end = if (isLast) rows.toInt else lastPartitionStart(all, scope)
    Some(end).filter(_ > 0).map { _ =>
      val ended = slice(all, 0, end, scope)
      val made = new WindowCalls(window, ended, scope).results
      val whole = scope.own(new Table(window.input.indices.map(ended.getColumn) ++ made: _*))
      val results =
        window.mostRank.fold(whole)(most => scope.own(upTo(most, whole, made.head, scope)))
      // A copy, so that the other rows can be freed.
      val open =
        Some(end).filter(_ < rows).map(at => Table.concatenate(slice(all, at, rows.toInt, scope)))
      replace(open.toVector)
      task.scope.own(new Table(columnsOf(results): _*))
    }
  }).flatten

  /** The rows are held twice while they are joined or sorted, beside the sort's own memory. */
  private def scratch(rows: Long, bytes: Long) =
    bytes + rows * Math.max(SortBytes, CallBytes * (window.calls.size + 1))

  private def ifItFits[T](step: => T): Option[T] =
    try task.memory.ifItFits(scratch(rows, bytes))(step)
    catch { case _: CudfColumnSizeOverflowException => None }

  private def sorted(): Table = {
    if (tables.size > 1) replace(Vector(Table.concatenate(tables: _*)))
    if (!isSorted) {
      window.mostRank.foreach(keepLeading)
      replace(Vector(tables.head.orderBy(window.sort.map(by => by.of(by.column)): _*)))
    }
    tables.head
  }

  /** Drops the rows that the first column of the order puts past the limit, without a sort. */
  private def keepLeading(most: Int): Unit = Scope { scope =>
    val (by, isDense) = (window.order.head, window.calls.head._1 == Call.DenseRank)
    val kept = tables.head.groupBy(window.keys: _*).leadingRows(most, isDense, by.of(by.column))
    if (scope.own(kept).getRowCount < rows) replace(Vector(tables.head.gather(kept)))
  }

  /** A row's rank only grows as more come, so one that is past the limit stays so. */
  private def keepFirst(most: Int): Unit = Scope { scope =>
    val all = sorted()
    replace(Vector(upTo(most, all, new WindowCalls(window, all, scope).results.head, scope)))
    keptRows = rows
  }

  private def lastPartitionStart(all: Table, scope: Scope): Int = {
    val numbers = new WindowCalls(window, all, scope).of(Seq(Call.Count(0, Frame.SoFar, true))).head
    rows.toInt - scope.own(numbers.getScalarElement(rows.toInt - 1)).getInt
  }

  private def replace(made: Vector[Table]): Unit = {
    tables.foreach(task.scope.release)
    hold(made.map(task.scope.own))
  }

  private def hold(all: Vector[Table]): Unit = {
    tables = all
    rows = all.map(_.getRowCount).sum
    bytes = all.map(sizeOf).sum
    keptRows = Math.min(keptRows, rows)
  }
}

private[window] object HeldRows {
  private val SortBytes = 32
  private val CallBytes = 16

  def columnsOf(table: Table): Seq[ColumnVector] =
    (0 until table.getNumberOfColumns).map(table.getColumn)

  def sizeOf(table: Table): Long = columnsOf(table).map(_.getDeviceMemorySize).sum

  private def slice(table: Table, start: Int, end: Int, scope: Scope) =
    scope.own(new Table(columnsOf(table).map(of => scope.own(of.subVector(start, end))): _*))

  private def upTo(most: Int, table: Table, ranks: ColumnVector, scope: Scope) =
    table.filter(scope.own(ranks.lessOrEqualTo(scope.own(Scalar.fromInt(most)))))
}
