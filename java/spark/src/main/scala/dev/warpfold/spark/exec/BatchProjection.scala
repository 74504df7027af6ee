package dev.warpfold.spark.exec

import scala.util.control.NonFatal

import org.apache.spark.sql.catalyst.expressions._

import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.RoundingCalls
import dev.warpfold.spark.runtime.{OperatorTask, Scope, TaskMemory}
import dev.warpfold.spark.steps.Evaluation

/**
 * Projects batches that are on the heap. The backend rounds, and Spark's code does the rest.
 *
 * Rounding a whole column evaluates rows that Spark may have skipped, in a CASE or after a LIMIT.
 * So a batch that raises any error is evaluated again as Spark would, and fails only where it does.
 */
final private class BatchProjection(
    expressions: Seq[Expression],
    input: Seq[Attribute],
    task: OperatorTask) {
  private val native = new Rounded(expressions)
  private lazy val asSpark = new Projector(expressions, input)

  /** Each call has an argument and a result. */
  private val width = expressions
    .flatMap(_.collect { case call if RoundingCalls.isCall(call) => call })
    .map(call => 2 * Layout.find(call.dataType).fold(0)(_.width))
    .sum

  private lazy val mostRows = {
    val fitting = Math.max(task.memory.partBytes / Layout.Wide.width, 1)
    Math.min(BatchBuilder.rowsOf(width).toLong, fitting).toInt
  }

  def apply(batch: HostBatch): Iterator[HostBatch] =
    if (native.calls.isEmpty) native.rest(batch) else batch.slices(mostRows).flatMap(round)

  private def round(batch: HostBatch): Iterator[HostBatch] = {
    val rounded =
      try native.withResults(batch)
      catch { case NonFatal(error) if !TaskMemory.endsTask(error) => None }
    rounded.map(native.rest(_)).getOrElse {
      task.count("sparkRows", batch.rows.toLong)
      asSpark(batch)
    }
  }

  /** Expressions as their outermost calls to the backend, and the rest. */
  final private class Rounded(wanted: Seq[Expression]) {
    val calls: Seq[Expression] = Identity.distinct(wanted.flatMap(RoundingCalls.nativeCalls))
    private def columnOf(value: Expression) =
      AttributeReference("value", value.dataType, value.nullable)()
    private val results = calls.map(columnOf)
    private lazy val arguments = new Rounded(calls.map(_.children.head))

    private lazy val evaluations = calls.map { call =>
      val argument = columnOf(call.children.head)
      val places = call.children.tail.map(value => Literal(value.eval(), value.dataType))
      new Evaluation(Seq(call.withNewChildren(argument +: places)), Seq(argument))
    }

    val rest: Projector = {
      val made = calls.map(Identity.of).zip(results).toMap
      val remaining = wanted.map(_.transformDown {
        case call if RoundingCalls.isCall(call) => made.getOrElse(Identity.of(call), call)
      })
      new Projector(remaining, input ++ results)
    }

    /** What [[rest]] takes, unless the backend could not make it. */
    def withResults(batch: HostBatch): Option[HostBatch] =
      if (calls.isEmpty) Some(batch)
      else {
        arguments.withResults(batch).flatMap { inner =>
          val made = evaluations.zip(arguments.rest.whole(inner).columns).map((evaluate _).tupled)
          Some(HostBatch(batch.rows, batch.columns ++ made.flatten)).filterNot(_ =>
            made.contains(None))
        }
      }

    private def evaluate(call: Evaluation, argument: HostColumn) = Scope { scope =>
      task.memory.attempt(3 * argument.size) {
        val table = HostBatch(argument.rows, Vector(argument)).upload()
        call.natively(new BackendBatch(table, Seq(argument.dataType), scope)).map { result =>
          HostColumn.download(result.columns.head, result.types.head)
        }
      }
    }
  }
}
