package dev.warpfold.spark.window

import java.time.ZoneOffset
import java.util.Arrays

import org.apache.spark.sql.warpfold.Internals

import dev.warpfold.Table
import dev.warpfold.query.PushedRun
import dev.warpfold.spark.data.{HostBatch, Layout}
import dev.warpfold.spark.runtime.{OperatorTask, TaskMemory}
import dev.warpfold.spark.steps.Nodes.node

/** Sorts staged rows that do not fit the task's memory. The task's scope owns every table. */
final private[window] class SpillingSort(window: LoweredWindow, task: OperatorTask) {
  import SpillingSort._

  private val memory = task.memory
  private var run = Option.empty[PushedRun]

  /** What the task had when the rows outgrew it. */
  private var room = 0L

  def isStarted: Boolean = run.nonEmpty

  /** Closes the tables that it takes, and returns those from the first that it cannot take. */
  def add(tables: Seq[Table]): Seq[Table] = memory.counting {
    if (run.isEmpty && tables.nonEmpty) room = memory.makeRoom(0) + tables.map(HeldRows.sizeOf).sum
    tables.dropWhile { table =>
      val fits = room >= LeastRoom && hasNarrowRows(table)
      if (fits) {
        memory.secure(room / SecuredShare)
        val own = run.getOrElse(start(table))
        own.push(table)
        advance(own)
        task.scope.release(table)
      }
      fits
    }
  }

  def spill(): Unit = run.foreach(_.spill())

  /** Ends the input. */
  def sorted: Iterator[Table] = run.fold(Iterator[Table]()) { own =>
    def next() = memory.counting {
      memory.secure(room / SecuredShare)
      advance(own).orNull
    }
    own.push(null)
    Iterator.continually(task.timed(next())).takeWhile(_ != null).map(task.scope.own) ++ {
      task.countSpill(own.spilledBytes)
      task.scope.release(own)
      Nil
    }
  }

  /** Nothing if it wants more rows, or has given them all. */
  private def advance(own: PushedRun): Option[Table] = {
    var rows = Option.empty[Table]
    do {
      Internals.throwIfCancelled(task.context)
      rows = Option(memory.insist(room / 2)(own.next()))
    } while (rows.isEmpty && own.wantedInput < 0 && !own.isDone)
    rows
  }

  private def start(like: Table): PushedRun = {
    val keys = window.sort.map { by =>
      node("ordered", !by.isAscending, by.hasNullsFirst, node("column", by.column.toString))
    }
    val steps = Arrays.asList(node("order_by", keys: _*))
    // Its batches count against its limit for as long as the window holds them, which may be
    // more than `room` once other tasks have ended.
    val own = new PushedRun(PushedRun.sourceLike(like), ZoneOffset.UTC, steps, memory.limit)
    run = Some(task.scope.own(own))
    run.get
  }

  /** A merge holds some rows of each run, twice. */
  private def hasNarrowRows(table: Table): Boolean = {
    val (types, most) = (window.staged.map(_.dataType), room / RowShare)
    HeldRows.sizeOf(table) <= most || types.forall(Layout.of(_).width > 0) ||
    HostBatch.download(table, types, task.batchRows).forall(_.columns.map(_.widest).sum <= most)
  }
}

private object SpillingSort {
  private val LeastRoom = 2 * TaskMemory.LeastRoom
  private val RowShare = 256

  /** With less than this part of its room free, it could not even spill. */
  private val SecuredShare = 8
}
