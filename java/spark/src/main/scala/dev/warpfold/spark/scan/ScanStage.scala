package dev.warpfold.spark.scan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.Batch
import dev.warpfold.spark.exec.WarpfoldExec

/** An operator that may be a step of a scan's native plan. */
trait ScanStage extends WarpfoldExec {

  /** Whether it is. */
  def isScanned: Boolean

  /** The scan and the operators up to this one, once their subqueries have run. */
  def chain: ScanChain

  override def executeOnly(wanted: Seq[Int]): Option[RDD[Batch]] =
    if (isScanned) Some(chain.execute(wanted)) else None

  protected def scanned: RDD[ColumnarBatch] = forSpark(chain.execute(output.indices))
}

object ScanStage {
  def unapply(plan: SparkPlan): Option[ScanStage] =
    Some(plan).collect { case stage: ScanStage if stage.isScanned => stage }
}
