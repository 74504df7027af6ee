package dev.warpfold.spark.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.{OutOfMemoryException, WarpfoldException}
import dev.warpfold.spark.data._
import dev.warpfold.spark.runtime.OperatorTask
import dev.warpfold.spark.scan.{ScanChain, ScanStage}
import dev.warpfold.spark.steps.{Evaluation, Steps}

/**
 * A projection in the native plan of the scan below it, or in one of its own for batches that are
 * in the backend. Of those on the heap, only the rounding is native, and the rest is Spark's code.
 */
final case class WarpfoldProjectExec(projectList: Seq[NamedExpression], child: SparkPlan)
    extends ScanStage
    with PartitioningPreservingUnaryExecNode
    with OrderPreservingUnaryExecNode {
  override def output: Seq[Attribute] = projectList.map(_.toAttribute)
  override def input: Seq[Attribute] = child.output.filter(references.contains)
  override protected def outputExpressions: Seq[NamedExpression] = projectList
  override protected def orderingExpressions: Seq[SortOrder] = child.outputOrdering

  override lazy val metrics: Map[String, SQLMetric] = OperatorTask.metrics(sparkContext)

  private def followsScan = ScanStage.unapply(child).nonEmpty

  @transient private lazy val objection = projectList.flatMap(new Steps(conf).objection).headOption

  /** Whether the library has all of its expressions. */
  def isNative: Boolean = objection.isEmpty

  override def isScanned: Boolean = followsScan && isNative

  override def chain: ScanChain =
    executeQuery(child.asInstanceOf[ScanStage].chain.project(projectList, metrics))

  override def simpleString(maxFields: Int): String = super.simpleString(maxFields) +
    (if (followsScan) objection.fold("")(", in Spark's code because " + _) else "")

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    if (isScanned) scanned else projected

  private def projected: RDD[ColumnarBatch] = {
    val (expressions, attributes) = (projectList.toList, input.toList)
    val rounds = projectList.flatMap(Rounding.nativeCalls).nonEmpty
    val made = projectList.filterNot(_.isInstanceOf[Attribute])
    val width = made.map(value => Layout.leastWidth(value.dataType)).sum
    transformed(inputAnywhereIf(isNative, startsSmall = rounds, width)) { (task, batches) =>
      lazy val evaluation = new Evaluation(expressions, attributes)
      val projection = new BatchProjection(expressions, attributes, task)
      batches.flatMap {
        case batch: HostBatch => task.timedEach(projection(batch))
        case batch => task.timedEach(task.timed(evaluation(batch, task)(projection(_))))
      }
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}

/**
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
    .flatMap(_.collect { case call if Rounding.isCall(call) => call })
    .map(call => 2 * Layout.find(call.dataType).fold(0)(_.width))
    .sum
  private val mostRows = BatchBuilder.rowsOf(width)

  def apply(batch: HostBatch): Iterator[HostBatch] =
    if (native.calls.isEmpty) native.rest(batch) else batch.slices(mostRows).flatMap(round)

  private def round(batch: HostBatch): Iterator[HostBatch] = {
    val bytes = width.toLong * batch.rows
    task.memory.reserve(batch.size + bytes, bytes)
    try native.rest(native.withResults(batch))
    catch {
      case error: WarpfoldException if !error.isInstanceOf[OutOfMemoryException] => throw error
      case _: Exception =>
        task.count("sparkRows", batch.rows.toLong)
        asSpark(batch)
    }
  }

  /** Expressions as their outermost calls to the backend, and the rest. */
  final private class Rounded(wanted: Seq[Expression]) {
    val calls: Seq[Expression] = Identity.distinct(wanted.flatMap(Rounding.nativeCalls))
    private val results =
      calls.map(call => AttributeReference("rounded", call.dataType, call.nullable)())
    private lazy val arguments = new Rounded(calls.map(_.children.head))

    val rest: Projector = {
      val made = calls.map(Identity.of).zip(results).toMap
      val remaining = wanted.map(_.transformDown {
        case call if Rounding.isCall(call) => made.getOrElse(Identity.of(call), call)
      })
      new Projector(remaining, input ++ results)
    }

    /** What [[rest]] takes. */
    def withResults(batch: HostBatch): HostBatch =
      if (calls.isEmpty) batch
      else {
        val values = arguments.rest.whole(arguments.withResults(batch)).columns
        HostBatch(batch.rows, batch.columns ++ calls.zip(values).map((Rounding.apply _).tupled))
      }
  }
}
