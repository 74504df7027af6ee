package dev.warpfold.spark.exec

import org.apache.spark.rdd.{RDD, UnionRDD}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.{Batch, BatchBuilder, HostBatch}

/** Some columns of an operator's child, in batches that are worth a call to the backend. */
final class ChildBatches(child: SparkPlan, ordinals: Seq[Int], sizes: BatchSizes) {
  private def types = ordinals.map(child.output(_).dataType).toList

  def onHeap: RDD[HostBatch] = {
    val wanted = sizes
    if (child.supportsColumnar) merged(child.executeColumnar())
    else child.execute().mapPartitions(new FilledBatches(_, wanted.iterator).withOverflow)
  }

  /** Those that one of our operators has elsewhere stay there. */
  def anywhere: RDD[Batch] =
    if (!child.supportsColumnar) onHeap.map[Batch](identity)
    else {
      val own = Some(child).collect { case ours: BackendExec => ours.executeOnly(ordinals) }
      own.flatten.getOrElse(of(child.executeColumnar()))
    }

  /** As [[anywhere]], given the child's columns. */
  def of(columns: RDD[ColumnarBatch]): RDD[Batch] = columns match {
    case ours: HeapRDD =>
      val (places, selected, wanted) = (ordinals.toList, types, sizes)
      ours.batches.mapPartitions { batches =>
        MergedBatches.amongOthers(batches.map(_.select(places)), selected, wanted.iterator)
      }
    case union: UnionRDD[ColumnarBatch] if union.rdds.exists(_.isInstanceOf[HeapRDD]) =>
      new UnionRDD(union.sparkContext, union.rdds.map(of))
    case _ => merged(columns).map[Batch](identity)
  }

  private def merged(columns: RDD[ColumnarBatch]) = {
    val (places, selected, wanted) = (ordinals.toArray, types, sizes)
    columns.mapPartitions[HostBatch] {
      new MergedBatches(_, places, new BatchBuilder(selected), wanted.iterator)
    }
  }
}
