package dev.warpfold.spark.exec

import scala.collection.mutable

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.{ExpandExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.{Errors, Links}
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.steps.Evaluation

/**
 * Gives each batch once for each grouping set, and copies none of its columns.
 *
 * @param projections
 *   of columns and of small constants
 */
final case class WarpfoldExpandExec(
    projections: Seq[Seq[Expression]],
    output: Seq[Attribute],
    child: SparkPlan)
    extends WarpfoldExec {
  @transient override lazy val references: AttributeSet = AttributeSet(projections.flatten)
  override def input: Seq[Attribute] = child.output.filter(references.contains)

  override lazy val metrics: Map[String, SQLMetric] =
    OperatorTask.metrics(sparkContext).filter(_._1.endsWith("putRows"))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val sets = projections.map(BindReferences.bindReferences(_, input).toVector).toList
    val width = output.map(column => Layout.leastWidth(column.dataType)).sum
    val (unbound, columns) = (projections.map(_.toList).toList, input.toList)
    val isFlat =
      projections.flatten.forall(of => of.references.nonEmpty || Layout.isFlat(of.dataType))
    transformed(inputAnywhereIf(isFlat && input.nonEmpty, startsSmall = false, width)) {
      (task, batches) =>
        lazy val evaluations = unbound.map(new Evaluation(_, columns))
        def inBackend(batch: BackendBatch) =
          evaluations.zip(sets).iterator.flatMap { case (evaluation, set) =>
            evaluation
              .natively(batch)
              .fold[Iterator[Batch]] {
                batch.download(task.batchRows).flatMap(WarpfoldExpandExec.expand(_, Seq(set)))
              }(Iterator.single)
          }
        batches.flatMap { batch =>
          batch.inBackend.fold[Iterator[Batch]] {
            batch.onHost(task.batchRows).flatMap(WarpfoldExpandExec.expand(_, sets))
          }(own => own.thenClose(inBackend(own)))
        }
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}

object WarpfoldExpandExec {

  /** Spark's names for the column that tells the sets apart. */
  private val SetNumbers = Set("spark_grouping_id", "gid")

  /**
   * Ours gives the rows in another order, which only `UNPIVOT` could show: in the other uses, no
   * group has rows of two sets.
   */
  def canReplace(expand: ExpandExec): Boolean = {
    def isNumbered = expand.output.zip(expand.projections.transpose).exists { case (of, values) =>
      SetNumbers(of.name) && Layout.of(of.dataType).width >= 4 && values.forall(_.foldable)
    }
    isNumbered &&
    expand.projections.flatten.forall(value => value.deterministic && !Errors.mayRaise(value))
  }

  /** Its child is a projection of whatever has to be computed, and is yet to be fed. */
  def apply(expand: ExpandExec): WarpfoldExpandExec = {
    val made = mutable.LinkedHashMap.empty[Identity, NamedExpression]
    val projections = expand.projections.map(_.map {
      case column: Attribute => column
      case constant: Literal if constant.value == null || Layout.of(constant.dataType).width > 0 =>
        constant
      case value =>
        made.getOrElseUpdate(Identity.of(value), Alias(value, s"_set${made.size}")()).toAttribute
    })
    val passed = expand.child.output.filter(AttributeSet(projections.flatten).contains)
    val child =
      if (made.isEmpty) expand.child
      else Links.inPlaceOf(expand)(ProjectExec(passed ++ made.values, expand.child))
    Links.inPlaceOf(expand)(WarpfoldExpandExec(projections, expand.output, child))
  }

  private def expand(batch: HostBatch, sets: Seq[Vector[Expression]]): Iterator[HostBatch] = {
    def repeated(constant: Expression) = {
      val value = InternalRow(constant.eval())
      ColumnBuilder.build(constant.dataType, batch.rows)(to => row => to.put(row, value, 0))
    }
    val nulls = mutable.Map.empty[Expression, HostColumn]
    sets.iterator.map { values =>
      val columns = values.map {
        case column: BoundReference => batch.columns(column.ordinal)
        case constant if constant.nullable => nulls.getOrElseUpdate(constant, repeated(constant))
        case constant => repeated(constant)
      }
      HostBatch(batch.rows, columns)
    }
  }
}
