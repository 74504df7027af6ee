package org.apache.spark.sql.warpfold

import scala.concurrent.Future

import org.apache.spark.MapOutputStatistics
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.catalyst.plans.logical.Statistics
import org.apache.spark.sql.catalyst.plans.physical.{HashPartitioning, Partitioning}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.metric._
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.aggregate.WarpfoldAggregateExec
import dev.warpfold.spark.data.{BatchCodec, HostBatch, RowDigest}
import dev.warpfold.spark.exec.{BatchSplitter, WarpfoldExec}
import dev.warpfold.spark.shim.Shim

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

  override lazy val metrics: Map[String, SQLMetric] = readMetrics ++ writeMetrics ++ Map(
    "dataSize" -> SQLMetrics.createSizeMetric(sparkContext, "data size"),
    "numOutputRows" -> SQLMetrics.createMetric(sparkContext, "number of output rows"),
    "time" -> SQLMetrics.createNanoTimingMetric(sparkContext, "time splitting batches")
  )

  @transient private lazy val dependency = {
    val (rows, time, attributes) = (metrics("numOutputRows"), metrics("time"), output.toList)
    val partitions = outputPartitioning.numPartitions
    val partitionOfRow = Some(outputPartitioning).collect {
      case hash: HashPartitioning if partitions > 1 => hash.partitionIdExpression
    }
    val digest = if (Shim.current.checksRetries(conf)) Some(new RowDigest) else None
    val records =
      digest.fold(inputBatches(startsSmall = false))(digested).mapPartitions { batches =>
        val splitter = new BatchSplitter(partitionOfRow, partitions, attributes, time)
        batches.flatMap { batch =>
          rows.add(batch.rows.toLong)
          splitter.split(batch)
        }
      }
    val serializer = new UnsafeRowSerializer(0, metrics("dataSize"))
    val processor = ShuffleExchangeExec.createShuffleWriteProcessor(writeMetrics)
    Shim.current.dependency(new Shuffle(records, partitions, serializer, processor, digest), conf)
  }

  /**
   * Spark reruns or aborts a stage if a retried task's checksum changes. A partial aggregate's rows
   * may change with the free memory and the order of additions, and yet merge to the same groups;
   * so its input is what counts.
   */
  private def digested(digest: RowDigest): RDD[HostBatch] = child match {
    case aggregate: WarpfoldAggregateExec if aggregate.isPartial =>
      merged(aggregate.executeDigesting(digest), startsSmall = false)
    case _ => inputBatches(startsSmall = false).map(digest.add)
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
    val types = output.map(_.dataType).toVector
    records.map(record => BatchCodec.decode(record.asInstanceOf[UnsafeRow], types).toSpark)
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
