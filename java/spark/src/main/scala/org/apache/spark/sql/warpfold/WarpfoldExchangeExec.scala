package org.apache.spark.sql.warpfold

import scala.concurrent.Future

import org.apache.spark.MapOutputStatistics
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.plans.logical.Statistics
import org.apache.spark.sql.catalyst.plans.physical.{HashPartitioning, Partitioning}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.metric._
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.Settings
import dev.warpfold.spark.aggregate.WarpfoldAggregateExec
import dev.warpfold.spark.data.{Batch, RowDigest}
import dev.warpfold.spark.exec.WarpfoldExec
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.scan.ScanStage
import dev.warpfold.spark.shim.Shim
import dev.warpfold.spark.shuffle.{RecordReader, RecordWriter}

/**
 * Sends each row where Spark's exchange would, through Spark's shuffle, but as part of a batch: a
 * record holds all of one batch's rows for one partition. It is in this package because an
 * exchange's types are private to Spark.
 */
final case class WarpfoldExchangeExec(
    override val outputPartitioning: Partitioning,
    child: SparkPlan,
    shuffleOrigin: ShuffleOrigin,
    advisoryPartitionSize: Option[Long])
    extends ShuffleExchangeLike
    with WarpfoldExec {
  private lazy val writeMetrics =
    SQLShuffleWriteMetricsReporter.createShuffleWriteMetrics(sparkContext)
  private lazy val readMetrics =
    SQLShuffleReadMetricsReporter.createShuffleReadMetrics(sparkContext)

  override lazy val metrics: Map[String, SQLMetric] =
    readMetrics ++ writeMetrics ++ (OperatorTask.metrics(sparkContext) - "numInputRows") +
      ("dataSize" -> SQLMetrics.createSizeMetric(sparkContext, "data size"))

  @transient private lazy val dependency = {
    val (own, batchRows, attributes) = (metrics, new Settings(conf).batchRows, output.toList)
    val partitions = outputPartitioning.numPartitions
    val partitionOfRow = outputPartitioning match {
      case hash: HashPartitioning if partitions > 1 => hash.partitionIdExpression
      case _ => Literal(0)
    }
    val digest = if (Shim.current.checksRetries(conf)) Some(new RowDigest) else None
    val records = digest.fold(inputAnywhereIf(isWanted = true))(digested).mapPartitions {
      new RecordWriter(partitionOfRow, partitions, attributes, new OperatorTask(own, batchRows))
        .write(_)
    }
    // Adaptive execution judges by the data size whether to broadcast, so it is of decoded rows.
    val serializer = new UnsafeRowSerializer(0, null)
    val processor = ShuffleExchangeExec.createShuffleWriteProcessor(writeMetrics)
    Shim.current.dependency(new Shuffle(records, partitions, serializer, processor, digest), conf)
  }

  /**
   * Spark reruns or aborts a stage if a retried task's checksum changes. A partial aggregate's rows
   * may change with the free memory and the order of additions, and yet merge to the same groups;
   * so its input is what counts.
   */
  private def digested(digest: RowDigest): RDD[Batch] = child match {
    case aggregate: WarpfoldAggregateExec if aggregate.isPartial =>
      inputBatches().of(aggregate.executeDigesting(digest))
    case _ =>
      val isScanned = ScanStage.unapply(child).nonEmpty
      inputAnywhereIf(isWanted = true).map { batch =>
        if (isScanned) digest.count(batch.rows) else digest.add(batch)
        batch
      }
  }

  @transient override lazy val mapOutputStatisticsFuture: Future[MapOutputStatistics] =
    if (numMappers == 0) Future.successful(null) else sparkContext.submitMapStage(dependency)

  @transient private lazy val allPartitions = decoded(new ShuffledRowRDD(dependency, readMetrics))

  override def numMappers: Int = dependency.rdd.getNumPartitions
  override def numPartitions: Int = outputPartitioning.numPartitions
  def shuffleId: Int = dependency.shuffleId

  override def runtimeStatistics: Statistics =
    Statistics(metrics("dataSize").value, Some(metrics("numOutputRows").value))

  override def getShuffleRDD(partitionSpecs: Array[ShufflePartitionSpec]): RDD[ColumnarBatch] =
    decoded(new ShuffledRowRDD(dependency, readMetrics, partitionSpecs))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = allPartitions

  private def decoded(records: RDD[InternalRow]): RDD[ColumnarBatch] = {
    val (types, batchRows) = (output.map(_.dataType).toVector, new Settings(conf).batchRows)
    forSpark(records.mapPartitions[Batch](new RecordReader(_, types, batchRows)))
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
