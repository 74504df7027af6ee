package dev.warpfold.spark.steps

import java.util.Arrays

import scala.util.control.NonFatal

import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.internal.SQLConf

import dev.warpfold.{ColumnVector, CudaException, Table}
import dev.warpfold.query.BatchPlan
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.runtime.Scope
import dev.warpfold.spark.steps.Nodes.Node

/**
 * A native plan for one batch at a time. Whatever stops it, be it an error in a row or a lack of
 * memory, is left for Spark's own code to meet.
 */
final class BatchSteps private (plan: BatchPlan) {

  /** The scope owns the result. */
  def run(columns: Seq[ColumnVector], scope: Scope): Option[Table] =
    try Some(scope.own(plan.run(scope.own(new Table(columns: _*)))))
    catch { case NonFatal(error) if !error.isInstanceOf[CudaException] => None }
}

object BatchSteps {

  /** Nothing if the library lacks one of the expressions. */
  def apply(input: Seq[Attribute])(nodes: Steps => Seq[Node]): Option[BatchSteps] =
    try {
      val (steps, source) = (new Steps(SQLConf.get), Nodes.batch(input.map(_.dataType)))
      Some(new BatchSteps(new BatchPlan(source, steps.zone, Arrays.asList(nodes(steps): _*))))
    } catch { case _: Refusal => None }
}
