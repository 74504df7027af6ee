package dev.warpfold.spark.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.{Distribution, Partitioning}
import org.apache.spark.sql.execution.{LimitExec, SparkPlan}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch}
import dev.warpfold.spark.runtime.OperatorTask

/** Passes on the first rows of each task, wherever they are. */
final case class WarpfoldLimitExec(
    limit: Int,
    override val requiredChildDistribution: Seq[Distribution],
    child: SparkPlan)
    extends LimitExec
    with WarpfoldExec {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override def stringArgs: Iterator[Any] = Iterator(limit)

  override lazy val metrics: Map[String, SQLMetric] =
    OperatorTask.metrics(sparkContext).filter(_._1.endsWith("putRows"))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val wanted = limit
    transformed(inputAnywhereIf(isWanted = true, startsSmall = true)) { (task, input) =>
      var left = wanted
      def first(batches: Iterator[Batch]): Iterator[Batch] =
        Iterator.continually(batches).takeWhile(left > 0 && _.hasNext).map(_.next()).flatMap {
          case whole if whole.rows <= left => taken(whole)
          case rows: HostBatch => taken(rows.slice(0, left))
          case rows: BackendBatch =>
            try taken(rows.slices(left).next())
            finally rows.close()
          case records => first(records.onHost(task.batchRows))
        }
      def taken(batch: Batch) = {
        left -= batch.rows
        Iterator.single(batch)
      }
      first(input)
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}

object WarpfoldLimitExec {

  /** For fewer, Spark's own scan decodes far less than a native one. */
  val LeastRows: Int = 1 << 16
}
