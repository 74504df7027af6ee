package dev.warpfold.spark.join

import org.apache.spark.broadcast.Broadcast

import dev.warpfold.query.SharedTable
import dev.warpfold.spark.data.{BackendBatch, Batch}
import dev.warpfold.spark.exec.SparkOperator
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.steps.Nodes.Node

/**
 * Probes the executor's table with each of a task's batches. Spark's own join, with Spark's own
 * table, takes any batch for which the backend fails before it has given a row.
 */
final private[join] class BroadcastJoinTask(
    join: NativeJoin,
    relation: Broadcast[Any],
    inSpark: SparkOperator,
    task: OperatorTask) {
  private val side = join.sides(join.probedSide)

  def run(batches: Iterator[Batch], readsAhead: Boolean): Iterator[Batch] =
    if (!batches.hasNext) Iterator.empty
    else {
      task.timed(BroadcastTables.lease(join, relation, task)).fold(bySpark(batches)) { table =>
        side.stage(batches, task, readsAhead).flatMap {
          case batch: BackendBatch => probe(table, batch)
          case refused => bySpark(Iterator.single(refused))
        }
      }
    }

  private def probe(table: SharedTable, batch: BackendBatch): Iterator[Batch] = {
    val sources = Seq(table.node.asInstanceOf[Node], join.pushed(join.probedSide))
    val copy =
      batch.alike(batch.columns, batch.types, batch.types.indices.map(batch.longestEntries))
    val unread = Iterator.single(copy)
    val input = Seq((join.probedSide, unread))
    val run = new JoinRun(join, if (join.builtSide == 0) sources else sources.reverse, input, task)
    try {
      // A run asks for nothing if no row can pass.
      if (!run.hasNext) unread.foreach(_.close())
      batch.close()
      run
    } catch {
      case error if JoinRun.isOurFailure(error) =>
        run.close()
        copy.close()
        bySpark(Iterator.single(batch.select(side.columns.indices)))
    }
  }

  private def bySpark(batches: Iterator[Batch]): Iterator[Batch] =
    inSpark.run(task.handedBack(batches.flatMap(_.onHost(task.batchRows))))
}
