package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.types.ByteType

import dev.warpfold.{ColumnVector, GroupByAggregationOnColumn, Scalar, Table}
import dev.warpfold.spark.data.{BackendBatch, HostBatch, HostColumn, Layout, Projector}
import dev.warpfold.spark.runtime.Scope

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
        val read = aggregate.aggregateFunction.children.take(1) ++ aggregate.filter
        read.collect { case column: Attribute => ordinalOf(column) }
      case ((_, start), width) => start until start + width
    }
  }

  private type Maker = Either[Int, HostBatch => HostColumn]

  /** The backend needs a key, so without any all rows get the same. */
  private val keyMakers: Seq[Maker] =
    if (keys.nonEmpty) keys.map(key => Left(ordinalOf(key)))
    else
      Seq(Right(batch => HostColumn.flat(ByteType, batch.rows, new Array[Byte](batch.rows), null)))

  private val requests: Seq[(Maker, Request)] =
    lowerings.zip(ownColumns).flatMap { case (lowering, own) =>
      lowering.requests.map { request =>
        val maker: Maker = request.source match {
          case Source.Own(index) => Left(own(index))
          case Source.Made(make) => Right(batch => make(own.map(batch.columns)))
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

  def toBackend(batch: HostBatch): HostBatch =
    HostBatch(batch.rows, makers.map(_.fold(batch.columns, _(batch))))

  /** Whether it can group a [[BackendBatch]] as it is. */
  def takesBackend: Boolean = input.forall(column => Layout.isFlat(column.dataType)) &&
    !requests.exists(_._2.source.isInstanceOf[Source.Made])

  /** The bytes of the batch, or of its strings as often as they are kept if that is more. */
  def bytesOf(batch: BackendBatch): Long = {
    val kept = keys.map(ordinalOf) ++ ownColumns.flatten
    val strings = kept.filter(at => Layout.of(input(at).dataType).width == 0)
    Math.max(batch.sizes.sum, strings.map(batch.sizes).sum)
  }

  /** The caller closes the result. */
  def toBackend(batch: BackendBatch): Table = Scope { scope =>
    def sameKey =
      scope.own(ColumnVector.fromScalar(scope.own(Scalar.fromByte(0: Byte)), batch.rows))
    new Table(makers.map(_.fold(batch.table.getColumn, _ => sameKey)): _*)
  }

  /** Leaves out the key that stood in for none. The caller closes the result. */
  def refine(groups: Table): Table = Scope { scope =>
    val results = requests.zipWithIndex.map { case ((_, request), index) =>
      scope.own(request.refine(groups.getColumn(keyIndices.length + index)))
    }
    new Table(keys.indices.map(groups.getColumn) ++ results :+ groups.getColumn(0): _*)
  }

  /**
   * Takes a table from [[refine]], which stays open until the batches are read.
   *
   * @param finishes
   *   whether a final stage gives its results, rather than buffers for Spark to go on with
   */
  def fromBackend(groups: Table, sliceRows: Int, finishes: Boolean): Iterator[HostBatch] = {
    val types = keys.map(_.dataType) ++ requests.map(_._2.resultType)
    val starts = lowerings.scanLeft(keys.size)(_ + _.requests.size)
    val isLast = isFinal && finishes
    HostBatch.download(groups, types, sliceRows).flatMap { batch =>
      val columns = lowerings.zip(starts).flatMap { case (lowering, start) =>
        val results = batch.columns.slice(start, start + lowering.requests.size)
        lowering.result.filter(_ => isLast).fold(lowering.buffers(results))(r => Seq(r(results)))
      }
      val buffers = HostBatch(batch.rows, batch.columns.take(keys.size) ++ columns)
      if (isLast) evaluation(buffers, postpone) else Iterator.single(buffers)
    }
  }

  private var failures = Vector.empty[Exception]

  /** Groups come in any order, so those that fail come last: a LIMIT may never reach them. */
  private def postpone(error: Exception): Unit = {
    failures :+= error
    if (failures.size > StageSteps.MostPostponed) raisePostponed()
  }

  def raisePostponed(): Unit = failures.headOption.foreach(throw _)

  /** Spark's own expressions make the results from the buffers, and raise its own errors. */
  private lazy val evaluation = {
    val (buffers, results) = functions.map {
      case declared: DeclarativeAggregate =>
        val renamed = AttributeMap(declared.aggBufferAttributes.map(a => (a, a.newInstance())))
        val result = declared.evaluateExpression.transform { case a: Attribute => renamed(a) }
        (declared.aggBufferAttributes.map(renamed), result)
      case other =>
        val result = AttributeReference("result", other.dataType)()
        (Seq(result), result)
    }.unzip
    new Projector(keys ++ results, keys ++ buffers.flatten)
  }

  /** Makes each row a group of its own. */
  lazy val passingOn: Projector = {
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
    new Projector(keys ++ buffers, input)
  }

  /** The one row that there is without keys, even if there was no input. */
  def ofNoRows: HostBatch = {
    val values = functions.flatMap {
      case declared: DeclarativeAggregate =>
        if (isFinal) Seq(atStart(declared, declared.evaluateExpression)) else declared.initialValues
      case other => Seq(ofNoValues(other.asInstanceOf[TypedImperativeAggregate[Any]]))
    }
    new Projector(values, Nil).whole(HostBatch(1, Vector.empty))
  }

  private def ofNoValues(function: TypedImperativeAggregate[Any]): Literal = {
    val buffer = function.createAggregationBuffer()
    if (isFinal) Literal(function.eval(buffer), function.dataType)
    else Literal(function.serialize(buffer))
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
