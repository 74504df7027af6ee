package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateFunction, DeclarativeAggregate}
import org.apache.spark.sql.types.DataType

import dev.warpfold.spark.data._
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.steps.Evaluation

/**
 * Makes Spark's buffers, or its results, from the backend's groups. It does so in the backend if
 * it can, and otherwise on the heap, where Spark's own expressions raise its own errors.
 *
 * @param isLast
 *   whether it gives the results
 */
final private[aggregate] class Results(
    keys: Seq[Attribute],
    functions: Seq[(AggregateFunction, Lowering)],
    isLast: Boolean) {
  private def column(dataType: DataType): Attribute = AttributeReference("part", dataType)()

  private val requested = functions.map(_._2.requests.map(request => column(request.resultType)))
  private val starts = requested.scanLeft(keys.size)(_ + _.size)

  /** Of the groups that it takes. */
  val types: Seq[DataType] = (keys ++ requested.flatten).map(_.dataType)

  private def output(buffers: Seq[Seq[Expression]]): Seq[Expression] =
    keys ++ functions.zip(buffers).flatMap {
      case ((_, lowering), own) if isLast && lowering.finish.nonEmpty =>
        Seq(lowering.finish.get(own))
      case ((declared: DeclarativeAggregate, _), own) if isLast =>
        Seq(Lowering.evaluated(declared, own))
      case (_, own) => own
    }

  private val evaluation = {
    val buffers = functions.zip(requested).map { case ((_, lowering), results) =>
      lowering.buffers.map(_(results))
    }
    Some(buffers.flatten)
      .filter(_.size == buffers.size)
      .map(all => new Evaluation(output(all), keys ++ requested.flatten))
  }

  /** For each function, what it makes of its requests' columns before any expression reads them. */
  private val heapSteps = functions.map { case (_, lowering) =>
    lowering.result.filter(_ => isLast).map(_.andThen(Seq(_))).orElse(lowering.buffersOnHeap)
  }

  private lazy val projector = {
    val (columns, buffers) = functions.indices.map { at =>
      val (function, lowering) = functions(at)
      if (heapSteps(at).isEmpty) (requested(at), lowering.buffers.get(requested(at)))
      else {
        val isResult = isLast && lowering.result.nonEmpty
        val types =
          if (isResult) Seq(function.dataType) else function.aggBufferAttributes.map(_.dataType)
        val made = types.map(column)
        (made, made)
      }
    }.unzip
    new Projector(output(buffers), keys ++ columns.flatten)
  }

  /** A sketch's or a pivot's buffers may be far wider than what the backend has of them. */
  private lazy val mostRows = BatchBuilder.rowsOf(functions.map {
    case (_, lowering) if isLast && lowering.result.nonEmpty => 0
    case (function, _) => function.aggBufferAttributes.map(of => Layout.leastWidth(of.dataType)).sum
  }.sum)

  /** @param onError as in [[Projector]] */
  def apply(
      groups: BackendBatch,
      task: OperatorTask,
      onError: Exception => Unit): Iterator[Batch] = {
    def onHeap(all: HostBatch) = all.slices(mostRows).flatMap { batch =>
      val columns = heapSteps.zipWithIndex.flatMap { case (step, at) =>
        val results = batch.columns.slice(starts(at), starts(at + 1))
        step.fold[Seq[HostColumn]](results)(_(results))
      }
      projector(HostBatch(batch.rows, batch.columns.take(keys.size) ++ columns), onError)
    }
    evaluation.map(_(groups, task)(onHeap)).getOrElse(groups.onHost(task.batchRows).flatMap(onHeap))
  }
}
