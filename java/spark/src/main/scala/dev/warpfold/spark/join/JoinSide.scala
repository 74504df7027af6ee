package dev.warpfold.spark.join

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.DataType

import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch, Layout, Projector}
import dev.warpfold.spark.exec.Input
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.steps.Evaluation

/** One input of a join. The backend gets its columns, and after them the keys that are computed. */
final private[join] class JoinSide(val columns: Seq[Attribute], keys: Seq[Expression])
    extends Serializable {
  val values: Seq[Expression] = columns ++ keys.filterNot(_.isInstanceOf[Attribute]).distinct

  val staged: Seq[Attribute] = values.map {
    case column: Attribute => column
    case key => AttributeReference("key", key.dataType)()
  }

  val keyPlaces: Seq[Int] = keys.map(key => values.indexWhere(_.semanticEquals(key)))

  def types: Seq[DataType] = staged.map(_.dataType)
  def hasFixedWidth: Boolean = types.forall(Layout.of(_).width > 0)

  /** Whether any of these rows has no null among its keys. */
  def hasKey(batches: Iterator[HostBatch]): Boolean = {
    val isWhole = Predicate.create(keys.map(IsNotNull).reduce[Expression](And), columns)
    batches.flatMap(_.rowIterator).exists(isWhole.eval)
  }

  /**
   * Its staged batches, in the backend. A row that is too wide for a join, or for which there is no
   * room, comes on the heap instead, with just its own columns.
   *
   * @param readsAhead
   *   whether small batches may wait for those after them
   * @param insists
   *   whether to take more memory than Spark grants, for rows that cannot be joined apart
   */
  def stage(
      batches: Iterator[Batch],
      task: OperatorTask,
      readsAhead: Boolean,
      insists: Boolean = false): Iterator[Batch] = {
    lazy val (evaluation, projector) =
      (new Evaluation(values, columns), new Projector(values, columns))
    lazy val most = JoinSide.mostBytes(task)
    def refused(rows: Batch) = rows.onHost(task.batchRows).map(_.select(columns.indices))
    def uploaded(rows: HostBatch) = rows.parts(most).flatMap[Batch] { part =>
      val table =
        if (part.size > most) None
        else if (insists) Some(task.memory.insist(part.size)(part.upload()))
        else task.memory.ifItFits(part.size)(part.upload())
      table.fold[Iterator[Batch]](refused(part))(made =>
        Iterator(new BackendBatch(made, types, task.batches)))
    }
    def checked(rows: BackendBatch) = rows.parts(most).flatMap[Batch] { part =>
      if (part.sizes.sum > most) refused(part) else Iterator.single(part)
    }
    val input = new Input(batches, task.batchRows)
    Iterator.continually(input).takeWhile(_.hasNext).flatMap { _ =>
      if (readsAhead) input.joinedBytes = most
      // On the CPU a batch does best in a cache.
      if (!task.memory.isOnGpu) input.joinedRows = JoinSide.LeastRows
      evaluation(input.next(), task)(projector(_)).filter(_.rows > 0).flatMap { batch =>
        batch.inBackend.fold(batch.onHost(task.batchRows).flatMap(uploaded))(checked)
      }
    }
  }
}

private[join] object JoinSide {
  private val LeastRows = 1 << 14

  /** A task may have many joins, each with a batch coming in and one going out. */
  private val BatchShare = 32

  def mostBytes(task: OperatorTask): Long = {
    val memory = task.memory
    if (memory.isOnGpu) memory.limit / BatchShare
    else Math.min(memory.partBytes, memory.usualLimit / BatchShare)
  }
}
