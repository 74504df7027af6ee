package dev.warpfold.spark.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.execution.UnaryExecNode
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.Batch
import dev.warpfold.spark.runtime.OperatorTask

/** An operator from one child's columns to columns. */
trait WarpfoldExec extends UnaryExecNode with BackendExec {

  /** The child's columns that this operator reads. */
  def input: Seq[Attribute] = child.output

  def inputOrdinals: Seq[Int] = input.map(used => child.output.indexWhere(_.exprId == used.exprId))

  /**
   * @param startsSmall
   *   so that a query that wants few rows need not wait for many
   * @param madeWidth
   *   the bytes that the operator will make of each row, at least
   */
  protected def inputBatches(startsSmall: Boolean = false, madeWidth: Int = 0): ChildBatches =
    new ChildBatches(
      child,
      inputOrdinals,
      BatchSizes(new Settings(conf).batchRows, startsSmall, madeWidth))

  protected def inputAnywhereIf(
      isWanted: Boolean,
      startsSmall: Boolean = false,
      madeWidth: Int = 0): RDD[Batch] = {
    val batches = inputBatches(startsSmall, madeWidth)
    if (isWanted) batches.anywhere else batches.onHeap.map[Batch](identity)
  }

  /** Runs each task's batches through a function, and counts the rows in and out. */
  protected def transformed(batches: RDD[Batch])(
      transform: (OperatorTask, Iterator[Batch]) => Iterator[Batch]): RDD[ColumnarBatch] = {
    val (ownMetrics, batchRows) = (metrics, new Settings(conf).batchRows)
    forSpark(batches.mapPartitions { input =>
      val task = new OperatorTask(ownMetrics, batchRows)
      task.giving(transform(task, task.taking(input)))
    })
  }
}
