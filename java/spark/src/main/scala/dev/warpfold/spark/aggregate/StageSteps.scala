package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.types.ByteType

import dev.warpfold.{GroupByAggregationOnColumn, Table}
import dev.warpfold.spark.data._
import dev.warpfold.spark.runtime.{OperatorTask, Scope}
import dev.warpfold.spark.steps.Evaluation

/** What a task is told of its aggregate. */
final private[aggregate] case class Stage(
    keys: Seq[Attribute],
    aggregates: Seq[AggregateExpression],
    input: Seq[Attribute],
    isPartial: Boolean)

/** The steps between Spark's columns and the backend's, on either side of the grouping. */
final private[aggregate] class StageSteps(val stage: Stage) {
  import stage.{aggregates, input, keys}

  private val functions = aggregates.map(_.aggregateFunction)
  private val lowerings = aggregates.map(Lowering.of)
  private val isFinal = aggregates.exists(Lowering.isFinal)

  /** For each function, the columns that its [[Source]]s refer to. */
  private val ownColumns: Seq[Seq[Int]] = {
    val widths = aggregates.map { aggregate =>
      if (Lowering.isMerge(aggregate)) aggregate.aggregateFunction.aggBufferAttributes.size else 0
    }
    aggregates.zip(widths.scanLeft(input.size - widths.sum)(_ + _)).zip(widths).map {
      case ((aggregate, _), 0) =>
        val read = aggregate.aggregateFunction.children ++ aggregate.filter
        read.collect { case column: Attribute => ordinalOf(column) }
      case ((_, start), width) => start until start + width
    }
  }

  /** The backend needs a key, so without any all rows get the same. */
  private val keyMakers: Seq[Maker] =
    if (keys.nonEmpty) keys.map(key => Maker.Column(ordinalOf(key))) else Seq(Maker.SameKey)

  private val requests: Seq[(Maker, Request)] =
    lowerings.zip(ownColumns).flatMap { case (lowering, own) =>
      lowering.requests.map { request =>
        val maker = request.source match {
          case Source.Own(index) => Maker.Column(own(index))
          case Source.Fields(form, places) => Maker.Struct(form, places.map(own))
          case Source.Made(make) => Maker.OnHeap(make, own)
          case Source.Rows => keyMakers.head
        }
        (maker, request)
      }
    }

  private val makers = (keyMakers ++ requests.map(_._1)).distinct.toIndexedSeq

  val keyIndices: Array[Int] = keyMakers.map(makers.indexOf(_)).toArray

  val aggregations: Seq[GroupByAggregationOnColumn] = requests.map { case (maker, request) =>
    request.aggregation.onColumn(makers.indexOf(maker))
  }

  /** Whether every buffer has a fixed form that Spark's expressions can make from one row. */
  val canPassOn: Boolean = functions.forall(_.isInstanceOf[DeclarativeAggregate])

  def keysOf(batch: HostBatch): Seq[HostColumn] = keys.map(key => batch.columns(ordinalOf(key)))

  /** The columns of the functions whose state grows with their input. */
  def collectedOf(batch: HostBatch): Seq[HostColumn] = functions.zip(ownColumns).flatMap {
    case (_: DeclarativeAggregate, _) => Nil
    case (_, own) => own.map(batch.columns)
  }

  /** The input, without the values of columns that are only counted. */
  def essentials(batch: HostBatch): HostBatch = {
    lazy val zeros = new Array[Byte](batch.rows)
    val columns = batch.columns.zipWithIndex.map { case (column, ordinal) =>
      if (onlyCounted(ordinal)) HostColumn.flat(ByteType, batch.rows, zeros, column.validity)
      else column
    }
    HostBatch(batch.rows, columns)
  }

  private val onlyCounted: Set[Int] = {
    val (counts, others) = aggregates.zip(ownColumns).partition { case (aggregate, _) =>
      aggregate.aggregateFunction.isInstanceOf[Count] && !Lowering.isMerge(aggregate)
    }
    counts.flatMap(_._2).toSet -- others.flatMap(_._2) -- keys.map(ordinalOf)
  }

  /** The columns that a group's state is made from, each as often as it is kept. */
  def stateOf(batch: HostBatch): Seq[HostColumn] =
    keysOf(batch) ++ ownColumns.flatten.map(batch.columns)

  def toBackend(batch: HostBatch): HostBatch = {
    for ((lowering, own) <- lowerings.zip(ownColumns)) {
      lowering.watch(keysOf(batch), own.map(batch.columns))
    }
    HostBatch(batch.rows, makers.map(_.onHeap(batch)))
  }

  /** Whether it can group a [[BackendBatch]] as it is. What a last stage collects must be measured. */
  def takesBackend: Boolean = input.forall(column => Layout.isFlat(column.dataType)) &&
    !makers.exists(_.isInstanceOf[Maker.OnHeap]) && (stage.isPartial || canPassOn)

  /** The bytes of the batch, or of its strings as often as they are kept if that is more. */
  def bytesOf(batch: BackendBatch): Long = {
    val kept = keys.map(ordinalOf) ++ ownColumns.flatten
    val strings = kept.filter(at => Layout.of(input(at).dataType).width == 0)
    Math.max(batch.sizes.sum, strings.map(batch.sizes).sum)
  }

  /** The caller closes the result. */
  def toBackend(batch: BackendBatch): Table =
    Scope(scope => new Table(makers.map(_.inBackend(batch, scope)): _*))

  /** Leaves out the key that stood in for none. The caller closes the result. */
  def refine(groups: Table): Table = Scope { scope =>
    val results = requests.zipWithIndex.map { case ((_, request), index) =>
      scope.own(request.refine(groups.getColumn(keyIndices.length + index)))
    }
    new Table(keys.indices.map(groups.getColumn) ++ results :+ groups.getColumn(0): _*)
  }

  private lazy val buffers = new Results(keys, functions.zip(lowerings), isLast = false)
  private lazy val results = new Results(keys, functions.zip(lowerings), isLast = true)

  /**
   * Takes over a table from [[refine]].
   *
   * @param finishes
   *   whether a final stage gives its results, rather than buffers for Spark to go on with
   */
  def fromBackend(groups: Table, task: OperatorTask, finishes: Boolean): Iterator[Batch] = {
    val wanted = if (isFinal && finishes) results else buffers
    wanted(new BackendBatch(groups, wanted.types, task.batches), task, postpone)
  }

  private var failures = Vector.empty[Exception]

  /** Groups come in any order, so those that fail come last: a LIMIT may never reach them. */
  private def postpone(error: Exception): Unit = {
    failures :+= error
    if (failures.size > StageSteps.MostPostponed) raisePostponed()
  }

  def raisePostponed(): Unit = failures.headOption.foreach(throw _)

  /** Makes each row a group of its own. */
  def passOn(batch: Batch, task: OperatorTask): Iterator[Batch] = {
    val (evaluation, projector) = passingOn
    evaluation(batch, task)(projector(_))
  }

  private lazy val passingOn = {
    val buffers = aggregates.zip(ownColumns).flatMap { case (aggregate, own) =>
      val function = aggregate.aggregateFunction.asInstanceOf[DeclarativeAggregate]
      if (Lowering.isMerge(aggregate)) own.map(input)
      else {
        function.updateExpressions.zip(function.initialValues).map { case (update, initial) =>
          val updated = atStart(function, update)
          aggregate.filter.fold(updated)(If(_, updated, initial))
        }
      }
    }
    (new Evaluation(keys ++ buffers, input), new Projector(keys ++ buffers, input))
  }

  /** The one row that there is without keys, even if there was no input. */
  def ofNoRows: HostBatch = {
    val values = functions.flatMap {
      case declared: DeclarativeAggregate =>
        if (isFinal) Seq(atStart(declared, declared.evaluateExpression)) else declared.initialValues
      case other => ofNoValues(other.asInstanceOf[ImperativeAggregate])
    }
    new Projector(values, Nil).whole(HostBatch(1, Vector.empty))
  }

  private def ofNoValues(original: ImperativeAggregate): Seq[Literal] = {
    val (function, types) =
      (original.withNewMutableAggBufferOffset(0), original.aggBufferAttributes.map(_.dataType))
    val buffer = new GenericInternalRow(types.size)
    function.initialize(buffer)
    if (isFinal) Seq(Literal(function.eval(buffer), function.dataType))
    else {
      Some(function).collect { case typed: TypedImperativeAggregate[_] =>
        typed.serializeAggregateBufferInPlace(buffer)
      }
      types.zipWithIndex.map { case (of, at) => Literal(buffer.get(at, of), of) }
    }
  }

  private def atStart(function: DeclarativeAggregate, expression: Expression): Expression = {
    val initial = AttributeMap(function.aggBufferAttributes.zip(function.initialValues))
    expression.transformUp { case column: Attribute => initial.getOrElse(column, column) }
  }

  private def ordinalOf(column: Attribute) = input.indexWhere(_.exprId == column.exprId)
}

private object StageSteps {
  private val MostPostponed = 1000
}
