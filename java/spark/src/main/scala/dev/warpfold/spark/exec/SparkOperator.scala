package dev.warpfold.spark.exec

import org.apache.spark.{Partition, SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.{LeafExecNode, SparkPlan}
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.warpfold.Internals

import dev.warpfold.spark.data.{BatchBuilder, HostBatch, RowWriter}

/**
 * Spark's own operators, for a task to hand its rows back to. They spill, so they take any amount,
 * and they raise Spark's errors.
 */
final class SparkOperator private (
    sources: Seq[SparkOperator.HandedRows],
    results: RDD[InternalRow],
    output: Seq[DataType])
    extends Serializable {

  // An RDD that has not looked for its parents cannot find them in an executor.
  private val partition = results.partitions.head

  /** Takes the batches of each of its inputs. */
  def run(inputs: Iterator[HostBatch]*): Iterator[HostBatch] = {
    for ((source, batches) <- sources.zip(inputs)) {
      // By place, since two buffers may have one ID.
      source.rows =
        batches.flatMap(_.rowIterator).map(UnsafeProjection.create(source.types.toArray))
    }
    val rows = results.iterator(partition, TaskContext.get())
    val builder = new BatchBuilder(output)
    val columns = output.zipWithIndex.map { case (of, at) =>
      BoundReference(at, of, nullable = true)
    }
    val writer = RowWriter.generate(columns, builder)
    new GatheredBatches(Iterator.continually(SparkOperator.BatchRows)) {
      override protected def gather(wanted: Int): Option[HostBatch] =
        fill(builder, wanted)(while (!builder.isFull && rows.hasNext) writer.write(rows.next()))
    }
  }
}

object SparkOperator {
  private val BatchRows = 4096

  /** @param operators makes them over a source of the input's rows */
  def apply(owner: SparkPlan, input: Seq[Attribute])(
      operators: SparkPlan => SparkPlan): SparkOperator =
    ofSeveral(owner, Seq(input))(sources => operators(sources.head))

  def ofSeveral(owner: SparkPlan, inputs: Seq[Seq[Attribute]])(
      operators: Seq[SparkPlan] => SparkPlan): SparkOperator =
    Internals.inSessionOf(owner) {
      val sources = inputs.toList.map(HandedRowsExec(_))
      val plan = operators(sources)
      new SparkOperator(sources.map(_.rdd), plan.execute(), plan.output.map(_.dataType).toList)
    }

  private object OnlyPartition extends Partition {
    override def index: Int = 0
  }

  /** Each task has its own copy, as it does of everything that it is sent. */
  final private class HandedRows(context: SparkContext, val types: List[DataType])
      extends RDD[InternalRow](context, Nil) {
    @transient var rows: Iterator[InternalRow] = _

    override protected def getPartitions: Array[Partition] = Array(OnlyPartition)
    override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] = rows
  }

  final private case class HandedRowsExec(output: Seq[Attribute]) extends LeafExecNode {
    @transient lazy val rdd = new HandedRows(sparkContext, output.map(_.dataType).toList)

    override protected def doExecute(): RDD[InternalRow] = rdd
  }
}
