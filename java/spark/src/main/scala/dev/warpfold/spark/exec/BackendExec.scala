package dev.warpfold.spark.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.Batch

/** An operator that gives batches, which another of its kind takes wherever they are. */
trait BackendExec extends SparkPlan {
  override def supportsColumnar: Boolean = true

  /** Just these of its columns, if it can leave the others unmade. */
  def executeOnly(wanted: Seq[Int]): Option[RDD[Batch]] = None

  /** For the few callers that ask any plan for rows. */
  override protected def doExecute(): RDD[InternalRow] = {
    val types = output.map(_.dataType).toArray
    executeColumnar().mapPartitions { batches =>
      val toUnsafe = UnsafeProjection.create(types)
      batches.flatMap(batch => Iterator.range(0, batch.numRows).map(batch.getRow)).map(toUnsafe)
    }
  }

  protected def forSpark(batches: RDD[Batch]): RDD[ColumnarBatch] =
    new HeapRDD(batches, output.map(_.dataType).toList, new Settings(conf).batchRows)
}
