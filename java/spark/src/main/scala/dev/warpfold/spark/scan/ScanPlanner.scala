package dev.warpfold.spark.scan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.execution.{FileSourceScanExec, FilterExec, SparkPlan}
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.types._

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.Layout
import dev.warpfold.spark.exec.WarpfoldFilterExec
import dev.warpfold.spark.plan.{Errors, KeptInSparkExec, Laziness, Needs, Refusal}
import dev.warpfold.spark.plan.Links.inPlaceOf
import dev.warpfold.spark.runtime.Container
import dev.warpfold.spark.steps.Steps

/** Replaces a scan of Parquet files, with the filter above it, or says why not. */
final class ScanPlanner(settings: Settings) {
  import ScanPlanner._

  /** Any other plan comes back as it is. */
  def plan(original: SparkPlan, needs: Needs): SparkPlan =
    if (isCandidate(original)) KeptInSparkExec.unless(original)(replace(original, needs))
    else original

  private def replace(original: SparkPlan, needs: Needs): SparkPlan = original match {
    case filter: FilterExec => filtered(filter, replace(filter.child, needs.below(filter)))
    case _ =>
      Refusal.unlessOn(settings, "scan")
      Refusal.unless(!needs.fileInHand, "the query asks which file each row is from")
      check(original.asInstanceOf[FileSourceScanExec])
      Refusal.unless(
        settings.isForced || Container.current.hasRoomForScan,
        "a task has too little memory outside the heap to read Parquet")
      inPlaceOf(original)(WarpfoldScanExec(original))
  }

  /** A scan is native only with its filter, or Spark's would skip more of the files. */
  private def filtered(original: FilterExec, scan: SparkPlan): SparkPlan = {
    Refusal.unlessOn(settings, "filter")
    // Damage in a page that the filter lets us skip would end the file for Spark.
    Refusal.unless(
      !ignoresCorruptFiles(original.child.asInstanceOf[FileSourceScanExec]),
      "which rows of a corrupt file pass a filter depends on the reader")
    val steps = new Steps(original.conf)
    def native(condition: Expression) = inPlaceOf(original)(WarpfoldFilterExec(condition, scan))
    val all = Steps.conjuncts(original.condition)
    all.flatMap(steps.objection).headOption.fold[SparkPlan](native(original.condition)) { reason =>
      val early = earlyTests(original, steps).getOrElse(throw Refusal(reason))
      val rows = early.reduceOption(And).fold(scan)(native)
      val rest = FilterExec(all.filterNot(early.contains).reduce(And), rows)
      KeptInSparkExec(reason, inPlaceOf(original)(rest))
    }
  }

  /**
   * The tests that can run natively before the rest, and neither raise an error nor hide one.
   * Nothing if the rest would then see rows that Spark's own scan skips.
   */
  private def earlyTests(filter: FilterExec, steps: Steps): Option[Seq[Expression]] = {
    def isNative(test: Expression) = steps.objection(test).isEmpty
    val (nullTests, tests) = Steps.conjuncts(filter.condition).partition { test =>
      test.isInstanceOf[IsNotNull] && !Errors.mayRaise(test)
    }
    val (safe, later) = tests.span(!Errors.mayRaise(_))
    // Spark's generated code tests a column for null just before it first reads it.
    val read = AttributeSet(safe ++ later.take(1).filterNot(_.isInstanceOf[IsNotNull]))
    val guards = filter.child.output.zip(filter.output).collect {
      case (column, kept) if column.nullable && !kept.nullable => IsNotNull(column)
    }
    val early = guards.filter(guard => later.isEmpty || guard.references.subsetOf(read))
    // Spark may push down to its scan any test that we have, or that cannot fail.
    val skipsAlike = later.forall(test => !isNative(test) && Errors.mayRaise(test)) &&
      nullTests.forall(ExpressionSet(early).contains)
    Some(early ++ safe.filter(isNative))
      .filter(_ => later.isEmpty || skipsAlike && Laziness.isGenerated(filter))
  }
}

object ScanPlanner {

  /** A format that extends Parquet's, as Delta's does, may read its files in another way. */
  def isCandidate(plan: SparkPlan): Boolean = plan match {
    case filter: FilterExec => !filter.child.isInstanceOf[FilterExec] && isCandidate(filter.child)
    case scan: FileSourceScanExec =>
      scan.getClass == classOf[FileSourceScanExec] &&
      scan.relation.fileFormat.getClass == classOf[ParquetFileFormat]
    case _ => false
  }

  def ignoresCorruptFiles(scan: FileSourceScanExec): Boolean =
    CaseInsensitiveMap(scan.relation.options)
      .get("ignoreCorruptFiles")
      .fold(scan.conf.ignoreCorruptFiles)(_.equalsIgnoreCase("true"))

  /** The keys of a field's metadata with which Spark fills it in another way than by its name. */
  private val SpecialFields = Seq(
    "EXISTS_DEFAULT" -> "a column has a default value",
    "__VARIANT_METADATA_KEY" -> "the type VARIANT is not supported")

  private def check(scan: FileSourceScanExec): Unit = {
    val (conf, partitions) = (scan.conf, scan.relation.partitionSchema)
    val names = (scan.requiredSchema ++ partitions).map(_.name)
    Refusal.unless(
      scan.output.map(_.name) == names &&
        !names.contains(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME),
      "the query reads the files' metadata")
    Refusal.checkTypes(scan.output)
    Refusal.unless(
      partitions.forall(of => Layout.isFlat(of.dataType)),
      "a partition column is nested")
    Refusal.unless(scan.supportsColumnar, "Spark's own scan is not vectorised")
    Refusal.unless(scan.outputPartitioning != SinglePartition, "Spark reads it all in one task")
    val metadata = fieldsOf(scan.requiredSchema).map(_.metadata)
    for ((key, reason) <- SpecialFields) Refusal.unless(!metadata.exists(_.contains(key)), reason)
    Refusal.unless(
      !conf.parquetFieldIdReadEnabled || !metadata.exists(_.contains("parquet.field.id")),
      "columns are matched by their IDs")
  }

  private def fieldsOf(dataType: DataType): Seq[StructField] = dataType match {
    case struct: StructType => struct.flatMap(field => field +: fieldsOf(field.dataType))
    case _ => Layout.childTypes(dataType).flatMap(fieldsOf)
  }
}
