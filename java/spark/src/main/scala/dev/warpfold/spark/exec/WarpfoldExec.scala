package dev.warpfold.spark.exec

import org.apache.spark.{InterruptibleIterator, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, UnsafeProjection}
import org.apache.spark.sql.execution.UnaryExecNode
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.{BatchBuilder, HostBatch, RowDigest}
import dev.warpfold.spark.runtime.OperatorTask

/** An operator from columns to columns. */
trait WarpfoldExec extends UnaryExecNode {
  override def supportsColumnar: Boolean = true

  /** The child's columns that this operator reads. */
  def input: Seq[Attribute] = child.output

  def inputOrdinals: Seq[Int] = input.map(used => child.output.indexWhere(_.exprId == used.exprId))

  /** For the few callers that ask any plan for rows. */
  override protected def doExecute(): RDD[InternalRow] = {
    val types = output.map(_.dataType).toArray
    executeColumnar().mapPartitions { batches =>
      val toUnsafe = UnsafeProjection.create(types)
      batches.flatMap(batch => Iterator.range(0, batch.numRows).map(batch.getRow)).map(toUnsafe)
    }
  }

  /**
   * The [[input]], in batches that are worth a call to the backend.
   *
   * @param startsSmall
   *   so that a query that wants few rows need not wait for many
   * @param madeWidth
   *   the bytes that the operator will make of each row, at least
   * @param digest
   *   takes each row, here or where it begins
   */
  protected def inputBatches(
      startsSmall: Boolean,
      madeWidth: Int = 0,
      digest: Option[RowDigest] = None): RDD[HostBatch] = {
    val sizes = BatchSizes(new Settings(conf).batchRows, startsSmall, madeWidth)
    val (ordinals, types) = (inputOrdinals.toArray, input.map(_.dataType).toList)
    def merged(columns: RDD[ColumnarBatch]): RDD[HostBatch] =
      columns.mapPartitions(new MergedBatches(_, ordinals, new BatchBuilder(types), sizes.iterator))
    def digested(batches: RDD[HostBatch]) = digest.fold(batches)(to => batches.map(to.add))
    child match {
      case ours: DigestsInput if ours.isBetterDigest => merged(ours.executeColumnar(digest))
      case columns if columns.supportsColumnar => digested(merged(columns.executeColumnar()))
      case rows =>
        digested(rows.execute().mapPartitions(new FilledBatches(_, sizes.iterator).withOverflow))
    }
  }

  /** Runs each task's batches through a function, and counts the rows in and out. */
  protected def transformed(batches: RDD[HostBatch])(
      transform: (OperatorTask, Iterator[HostBatch]) => Iterator[HostBatch]): RDD[ColumnarBatch] = {
    val (ownMetrics, batchRows) = (metrics, new Settings(conf).batchRows)
    val types = output.map(_.dataType).toList
    batches.mapPartitions { input =>
      val task = new OperatorTask(ownMetrics, batchRows)
      def counted(metric: String, batches: Iterator[HostBatch]) =
        new InterruptibleIterator(TaskContext.get(), batches).map { batch =>
          task.count(metric, batch.rows.toLong)
          batch
        }
      val output = transform(task, counted("numInputRows", input)).filter(_.rows > 0)
      // A task may go on to other partitions, or to other operators, that need the memory.
      def finished = {
        task.scope.close()
        Iterator.empty
      }
      new LateErrors(counted("numOutputRows", output), types).map(_.toSpark) ++ finished
    }
  }
}

/** An operator whose input can stand for its output in a shuffle's checksum. */
trait DigestsInput extends WarpfoldExec {
  def isBetterDigest: Boolean

  protected def batches(digest: Option[RowDigest]): RDD[ColumnarBatch]

  def executeColumnar(digest: Option[RowDigest]): RDD[ColumnarBatch] =
    if (digest.isEmpty) executeColumnar() else executeQuery(batches(digest))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = batches(None)
}
