package dev.warpfold.spark.scan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.Settings
import dev.warpfold.spark.exec.{LateErrors, WarpfoldExec}

/** An operator that may be a step of a scan's native plan. */
trait ScanStage extends WarpfoldExec {

  /** Whether it is. */
  def isScanned: Boolean

  /** The scan and the operators up to this one, once their subqueries have run. */
  def chain: ScanChain

  /** Its rows on the heap. */
  protected def scanned: RDD[ColumnarBatch] = {
    val (types, rows) = (output.map(_.dataType).toList, new Settings(conf).batchRows)
    chain.execute(output.indices).mapPartitions { batches =>
      new LateErrors(batches.flatMap(_.onHost(rows)), types).map(_.toSpark)
    }
  }
}

object ScanStage {
  def unapply(plan: SparkPlan): Option[ScanStage] =
    Some(plan).collect { case stage: ScanStage if stage.isScanned => stage }
}
