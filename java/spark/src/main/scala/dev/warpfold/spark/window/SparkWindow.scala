package dev.warpfold.spark.window

import org.apache.spark.{Partition, SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.{LeafExecNode, SortExec, SparkPlan}

import dev.warpfold.spark.data.{BatchBuilder, HostBatch, RowWriter}

/**
 * Spark's own sort and window, for a task to run on its rows. They spill, so they take any amount,
 * and they raise Spark's errors.
 */
final private[window] class SparkWindow private (
    source: SparkWindow.HandedRows,
    results: RDD[InternalRow],
    input: Seq[Attribute],
    output: Seq[Attribute])
    extends Serializable {

  def run(batches: Iterator[HostBatch]): Iterator[HostBatch] = {
    source.rows = batches.flatMap(_.rowIterator).map(UnsafeProjection.create(input, input))
    val rows = results.iterator(SparkWindow.OnlyPartition, TaskContext.get())
    val builder = new BatchBuilder(output.map(_.dataType))
    val writer = RowWriter.generate(BindReferences.bindReferences(output, output), builder)
    Iterator.continually(rows).takeWhile(_.hasNext).map { _ =>
      builder.restart(SparkWindow.BatchRows)
      while (!builder.isFull && rows.hasNext) writer.write(rows.next())
      builder.result
    }
  }
}

private[window] object SparkWindow {
  private val BatchRows = 4096

  def apply(
      input: Seq[Attribute],
      order: Seq[SortOrder],
      window: SparkPlan => SparkPlan): SparkWindow = {
    val source = HandedRowsExec(input)
    val plan = window(if (order.isEmpty) source else SortExec(order, global = false, source))
    val results = plan.execute()
    // An RDD that has not looked for its parents cannot find them in an executor.
    results.partitions
    new SparkWindow(source.rdd, results, input.toList, plan.output.toList)
  }

  private object OnlyPartition extends Partition {
    override def index: Int = 0
  }

  /** Each task has its own copy, as it does of everything that it is sent. */
  final private class HandedRows(context: SparkContext) extends RDD[InternalRow](context, Nil) {
    @transient var rows: Iterator[InternalRow] = _

    override protected def getPartitions: Array[Partition] = Array(OnlyPartition)
    override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] = rows
  }

  final private case class HandedRowsExec(output: Seq[Attribute]) extends LeafExecNode {
    @transient lazy val rdd = new HandedRows(sparkContext)

    override protected def doExecute(): RDD[InternalRow] = rdd
  }
}
