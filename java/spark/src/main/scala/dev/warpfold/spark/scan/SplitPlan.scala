package dev.warpfold.spark.scan

import java.time.ZoneId
import java.util.Arrays

import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.types.{DataType, Decimal, DecimalType, StructField}

import dev.warpfold.query.SplitRun
import dev.warpfold.spark.steps.Nodes._
import dev.warpfold.spark.steps.Steps

/**
 * The native plan that each split of a scan runs.
 *
 * @param reader
 *   the settings of Spark's reader that decide which files ours reads alike
 * @param steps
 *   they take the fields and then the partition values
 * @param types
 *   of the columns that it gives
 */
final private[scan] case class SplitPlan(
    reader: Node,
    fields: List[StructField],
    partitionTypes: List[DataType],
    zone: ZoneId,
    steps: List[Node],
    types: List[DataType],
    isFiltered: Boolean,
    isTop: Boolean,
    ignoresCorruptFiles: Boolean) {

  /**
   * Whether no row is given until all are there. Spark, should it take over the split, would not
   * start with a top-N's rows, and may stop sooner in a corrupt file.
   */
  def isGivenWhole: Boolean = isTop || ignoresCorruptFiles

  def start(split: PartitionedFile, tail: Array[Byte], memoryLimit: Long): SplitRun = {
    val file = Seq[Any](split.toPath.toString, split.fileSize, tail)
    val bounds = Seq[Any](split.start, split.start + split.length)
    val source = node("split", (file ++ bounds :+ reader) ++ fields.map(field): _*)
    val values = partitionTypes.zipWithIndex.map { case (of, at) =>
      val value =
        if (split.partitionValues.isNullAt(at)) null else split.partitionValues.get(at, of)
      (value, of) match {
        // Spark's reader takes its digits as they are.
        case (decimal: Decimal, wanted: DecimalType) if decimal.scale != wanted.scale =>
          throw new UnsupportedOperationException(s"the partition value $value has another scale")
        case _ => literal(value, of)
      }
    }
    val columns = select(Steps.orConstant(fields.map(of => node("column", of.name)) ++ values))
    new SplitRun(source, zone, Arrays.asList(columns +: steps: _*), memoryLimit)
  }
}
