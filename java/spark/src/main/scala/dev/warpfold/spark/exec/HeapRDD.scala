package dev.warpfold.spark.exec

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.Batch

/**
 * An operator's batches as Spark reads them. One of our operators takes the `batches` instead,
 * wherever they are. Adaptive execution's stages and a reused exchange pass this on as it is.
 */
final class HeapRDD(val batches: RDD[Batch], types: List[DataType], sliceRows: Int)
    extends RDD[ColumnarBatch](batches) {

  override protected def getPartitions: Array[Partition] = batches.partitions

  override def compute(partition: Partition, context: TaskContext): Iterator[ColumnarBatch] = {
    val slices = batches.iterator(partition, context).flatMap(_.onHost(sliceRows))
    new LateErrors(slices, types).map(_.toSpark)
  }
}
