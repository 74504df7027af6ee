package dev.warpfold.spark.scan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.warpfold.Internals
import org.apache.spark.util.SerializableConfiguration

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.{Batch, BatchBuilder, HostBatch}
import dev.warpfold.spark.exec._
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.shim.Shim
import dev.warpfold.spark.steps.{Nodes, Steps}
import dev.warpfold.spark.steps.Steps.answered

/**
 * A scan with any filter, projections and top-N, which run as one native plan for each split.
 *
 * @param metrics
 *   the scan's, and then those of each other operator
 */
final case class ScanChain(
    scan: FileSourceScanExec,
    metrics: List[Map[String, SQLMetric]],
    condition: Option[Expression] = None,
    projections: List[Seq[NamedExpression]] = Nil,
    top: Option[(Int, Seq[SortOrder])] = None) {

  def filter(by: Expression, own: Map[String, SQLMetric]): ScanChain =
    copy(condition = Some(answered(by)), metrics = metrics :+ own)

  def project(values: Seq[NamedExpression], own: Map[String, SQLMetric]): ScanChain = copy(
    projections = projections :+ values.map(answered(_).asInstanceOf[NamedExpression]),
    metrics = metrics :+ own)

  def first(rows: Int, order: Seq[SortOrder], own: Map[String, SQLMetric]): ScanChain = copy(
    top = Some((rows, order.map(answered(_).asInstanceOf[SortOrder]))),
    metrics = metrics :+ own)

  /** These columns of its last operator. No batch is empty. */
  def execute(wanted: Seq[Int]): RDD[Batch] = Internals.inSessionOf(scan) {
    val output = projections.lastOption.fold(scan.output)(_.map(_.toAttribute))
    val (types, steps) = (wanted.map(output(_).dataType).toList, new Steps(scan.conf))
    val batchRows = new Settings(scan.conf).batchRows
    val spark = inSpark(wanted, types, BatchSizes(batchRows, startsSmall = true, 0))
    // The session's time zone may have changed since this was planned.
    val translated =
      try {
        val filter = condition.map(steps.filter(_, scan.output))
        Some(filter.toList ++ steps.project(projections, scan.output, wanted, top))
      } catch { case _: Refusal => None }
    translated.fold(spark.map[Batch](identity)) { nodes =>
      val plan =
        SplitPlan(
          reader,
          scan.requiredSchema.toList,
          scan.relation.partitionSchema.map(_.dataType).toList,
          steps.zone,
          nodes,
          types,
          condition.nonEmpty,
          top.nonEmpty,
          ScanPlanner.ignoresCorruptFiles(scan)
        )
      val hadoop = Internals.hadoopConf(scan, scan.relation.options)
      val shared = spark.sparkContext.broadcast(new SerializableConfiguration(hadoop))
      new ScanRDD(spark, plan, shared, metrics, batchRows)
    }
  }

  private def reader = {
    val options = new ParquetOptions(scan.relation.options, scan.conf)
    val widens = Shim.sparkRelease != "3.5"
    val trustsCalendars = options.datetimeRebaseModeInRead.equalsIgnoreCase("CORRECTED")
    Nodes.node("spark", scan.conf.caseSensitiveAnalysis, widens, trustsCalendars)
  }

  /** The operators that Spark would have run, which raise just the errors that it would. */
  private def inSpark(wanted: Seq[Int], types: Seq[DataType], sizes: BatchSizes): RDD[HostBatch] =
    if (condition.isEmpty && projections.isEmpty) {
      val ordinals = wanted.toArray
      scan.executeColumnar().mapPartitions {
        new MergedBatches(_, ordinals, new BatchBuilder(types), sizes.iterator)
      }
    } else {
      val filtered = condition.foldRight[SparkPlan](ColumnarToRowExec(scan))(FilterExec(_, _))
      val projected = projections.foldLeft(filtered)((rows, values) => ProjectExec(values, rows))
      CollapseCodegenStages()(WarpfoldRowsToColumnsExec(wanted, projected))
        .execute()
        .mapPartitions(new FilledBatches(_, sizes.iterator))
    }
}
