package dev.warpfold.spark.steps

import java.util.Arrays

import scala.util.control.NonFatal

import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.internal.SQLConf

import dev.warpfold.{ColumnVector, Table}
import dev.warpfold.query.BatchPlan
import dev.warpfold.spark.data.BackendBatch
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.runtime.{Scope, TaskMemory}
import dev.warpfold.spark.steps.Nodes.Node

/**
 * A native plan for one batch at a time. Whatever stops it, be it an error in a row or a lack of
 * memory, is left for Spark's own code to meet.
 */
final class BatchSteps private (plan: BatchPlan) {

  /** For a plan that gives some of the rows. The batch is closed if there is a result. */
  def inPlaceOf(batch: BackendBatch): Option[BackendBatch] = Scope { scope =>
    val places = batch.types.indices
    run(batch.columns, scope).map { kept =>
      scope
        .own(batch)
        .alike(places.map(kept.getColumn), batch.types, places.map(batch.longestEntries))
    }
  }

  /** The scope owns the result. */
  def run(columns: Seq[ColumnVector], scope: Scope): Option[Table] =
    try {
      val table = scope.own(new Table(columns: _*))
      val expected = 2 * columns.map(_.getDeviceMemorySize).sum
      Some(scope.own(TaskMemory.current.attempt(expected)(plan.run(table))))
    } catch { case NonFatal(error) if !TaskMemory.endsTask(error) => None }
}

object BatchSteps {

  /** Nothing if the library lacks one of the expressions. */
  def apply(input: Seq[Attribute])(nodes: Steps => Seq[Node]): Option[BatchSteps] =
    try {
      val (steps, source) = (new Steps(SQLConf.get), Nodes.batch(input.map(_.dataType)))
      Some(new BatchSteps(new BatchPlan(source, steps.zone, Arrays.asList(nodes(steps): _*))))
    } catch { case _: Refusal => None }
}
