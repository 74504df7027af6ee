package dev.warpfold.spark.exec

import org.apache.spark.{InterruptibleIterator, TaskContext}
import org.apache.spark.rdd.{RDD, UnionRDD}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, UnsafeProjection}
import org.apache.spark.sql.execution.UnaryExecNode
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.{BackendBatch, Batch, BatchBuilder, HostBatch}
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
   */
  protected def inputBatches(startsSmall: Boolean, madeWidth: Int = 0): RDD[HostBatch] =
    if (child.supportsColumnar) merged(child.executeColumnar(), startsSmall, madeWidth)
    else {
      val sizes = BatchSizes(new Settings(conf).batchRows, startsSmall, madeWidth)
      child.execute().mapPartitions(new FilledBatches(_, sizes.iterator).withOverflow)
    }

  /** As [[inputBatches]], but those that one of our operators has elsewhere may stay there. */
  protected def inputAnywhereIf(
      isWanted: Boolean,
      startsSmall: Boolean = false,
      madeWidth: Int = 0): RDD[Batch] =
    if (!isWanted || !child.supportsColumnar)
      inputBatches(startsSmall, madeWidth).map[Batch](identity)
    else {
      val own = Some(child).collect { case ours: WarpfoldExec => ours.executeOnly(inputOrdinals) }
      own.flatten.getOrElse(unwrapped(child.executeColumnar(), startsSmall, madeWidth))
    }

  /** Just these of its columns, if it can leave the others unmade. */
  def executeOnly(wanted: Seq[Int]): Option[RDD[Batch]] = None

  /** As [[inputAnywhereIf]], given the child's columns. */
  protected def unwrapped(
      columns: RDD[ColumnarBatch],
      startsSmall: Boolean,
      madeWidth: Int = 0): RDD[Batch] = columns match {
    case ours: HeapRDD =>
      val sizes = BatchSizes(new Settings(conf).batchRows, startsSmall, madeWidth)
      val (ordinals, types) = (inputOrdinals.toList, input.map(_.dataType).toList)
      ours.batches.mapPartitions { batches =>
        MergedBatches.amongOthers(batches.map(_.select(ordinals)), types, sizes.iterator)
      }
    case union: UnionRDD[ColumnarBatch] if union.rdds.exists(_.isInstanceOf[HeapRDD]) =>
      new UnionRDD(union.sparkContext, union.rdds.map(unwrapped(_, startsSmall, madeWidth)))
    case _ => merged(columns, startsSmall, madeWidth).map[Batch](identity)
  }

  private def merged(columns: RDD[ColumnarBatch], startsSmall: Boolean, madeWidth: Int) = {
    val sizes = BatchSizes(new Settings(conf).batchRows, startsSmall, madeWidth)
    val (ordinals, types) = (inputOrdinals.toArray, input.map(_.dataType).toList)
    columns.mapPartitions[HostBatch] {
      new MergedBatches(_, ordinals, new BatchBuilder(types), sizes.iterator)
    }
  }

  protected def forSpark(batches: RDD[Batch]): RDD[ColumnarBatch] =
    new HeapRDD(batches, output.map(_.dataType).toList, new Settings(conf).batchRows)

  /** Runs each task's batches through a function, and counts the rows in and out. */
  protected def transformed[B <: Batch](batches: RDD[B])(
      transform: (OperatorTask, Iterator[B]) => Iterator[Batch]): RDD[ColumnarBatch] = {
    val (ownMetrics, batchRows) = (metrics, new Settings(conf).batchRows)
    forSpark(batches.mapPartitions { input =>
      val task = new OperatorTask(ownMetrics, batchRows)
      def counted[T <: Batch](metric: String, batches: Iterator[T]) =
        new InterruptibleIterator(TaskContext.get(), batches).map { batch =>
          task.count(metric, batch.rows.toLong)
          batch
        }
      val output = transform(task, counted("numInputRows", input)).filter {
        case empty: BackendBatch if empty.rows == 0 => empty.close(); false
        case batch => batch.rows > 0
      }
      // A task may go on to other partitions, or to other operators, that need the memory.
      def finished = {
        task.scope.close()
        Iterator.empty
      }
      counted("numOutputRows", output) ++ finished
    })
  }
}
