package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.types._

import dev.warpfold.{GroupByAggregation, NullPolicy, OverflowMode}
import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.shim.Shim

/** `count`, `sum` and `avg`. */
private[aggregate] object Sums {
  val CountOfRows: Request =
    Request(Source.Rows, GroupByAggregation.wideCount(NullPolicy.INCLUDE), LongType)
  val CountOfValues: Request =
    Request(Source.Own(0), GroupByAggregation.wideCount(NullPolicy.EXCLUDE), LongType)

  def count(count: Count, merges: Boolean): Lowering = Lowering(Seq {
    if (merges) plainSum(0, LongType)
    else if (count.references.isEmpty) CountOfRows
    else CountOfValues
  })

  def sum(sum: Sum, merges: Boolean): Lowering = {
    lazy val total = new ExactTotal(if (merges) sum.dataType else sum.child.dataType, sum.dataType)
    (sum.dataType, Shim.current.evalMode(sum)) match {
      case (DoubleType, _) | (LongType, EvalMode.LEGACY) => Lowering(Seq(plainSum(0, sum.dataType)))
      case (LongType, EvalMode.ANSI) =>
        Lowering(
          Seq(total.request),
          Some(r => Seq(total.fitted(r.head))),
          Some(r => Seq(total.orRaise(r.head, () => overflow(sum)))))
      case (Interval(), _) if sum.aggBufferAttributes.size == 1 =>
        Lowering(
          Seq(total.request),
          None,
          Some(r => Seq(total.orRaise(r.head, () => overflow(sum)))))
      case (LongType | Interval() | _: DecimalType, _) if merges =>
        val isEmpty = Request(Source.Own(1), GroupByAggregation.min(), BooleanType)
        mergedTotal(total, isEmpty)
      case (LongType | Interval() | _: DecimalType, _) =>
        Lowering(
          Seq(total.request),
          total.ifPlain(r => Seq(total.zeroIfEmpty(r.head), IsNull(total.valueOf(r.head)))),
          Some(r => Seq(total.orNull(r.head), total.isEmpty(r.head)))
        )
      case _ => throw Refusal.ofInput(sum)
    }
  }

  def average(average: Average, merges: Boolean): Lowering = {
    val count = if (merges) plainSum(1, LongType) else CountOfValues
    average.aggBufferAttributes.head.dataType match {
      case DoubleType =>
        Lowering(Seq(plainSum(0, DoubleType), count), Some(r => Seq(orZero(r.head), r(1))))
      case sumType @ Interval() if average.evalMode != EvalMode.TRY =>
        val total = new ExactTotal(sumType, sumType)
        val raise = () => overflow(average)
        Lowering(Seq(total.request, count), None, Some(r => Seq(total.orZero(r.head, raise), r(1))))
      case sumType: DecimalType if merges => mergedTotal(new ExactTotal(sumType, sumType), count)
      case sumType: DecimalType =>
        val total = new ExactTotal(average.child.dataType, sumType)
        Lowering(
          Seq(total.request, count),
          total.ifPlain(r => Seq(total.zeroIfEmpty(r.head), r(1))),
          Some(r => Seq(total.orNull(r.head), r(1))))
      case _ => throw Refusal.ofInput(average)
    }
  }

  def orZero(value: Expression): Expression = Coalesce(Seq(value, Literal.default(value.dataType)))

  /** Of doubles, of counts, or of longs outside ANSI mode. */
  private def plainSum(index: Int, resultType: DataType) =
    Request(Source.Own(index), GroupByAggregation.sum(OverflowMode.WRAP), resultType)

  /** A null among the partial totals is an overflow, which makes their total null too. */
  private def mergedTotal(total: ExactTotal, secondBuffer: Request) = Lowering(
    Seq(total.request, secondBuffer, CountOfValues, CountOfRows),
    total.ifPlain { results =>
      val sum = total.zeroIfEmpty(results.head)
      Seq(If(EqualTo(results(2), results(3)), sum, Literal(null, sum.dataType)), results(1))
    },
    Some { results =>
      val (sum, valid, all) = (total.orNull(results.head), results(2).longs, results(3).longs)
      val intact = Validity.where(sum.rows)(row => valid(row) == all(row))
      Seq(sum.withValidity(Validity.both(sum.rows, sum.validity, intact)), results(1))
    }
  )

  /** Has the function itself overflow, for Spark's own error and its place in the query. */
  private def overflow(function: DeclarativeAggregate): Unit = {
    val buffers = function.aggBufferAttributes ++ function.inputAggBufferAttributes
    val greatest = buffers.map { buffer =>
      if (Layout.of(buffer.dataType) == Layout.Ints) Int.box(Int.MaxValue)
      else Long.box(Long.MaxValue)
    }
    BindReferences
      .bindReference(function.mergeExpressions.head, buffers)
      .eval(InternalRow.fromSeq(greatest))
  }

  private object Interval {
    def unapply(of: DataType): Boolean = Layout.isInterval(of)
  }
}

/** The exact total of integers or decimals, and whether it fits a buffer. */
final private class ExactTotal(input: DataType, buffer: DataType) {
  private val isWide = Layout.of(input) == Layout.Wide
  private val range = buffer match {
    case decimal: DecimalType => Int128.ofDigits(decimal.precision)
    case _ => if (Layout.of(buffer) == Layout.Ints) Int128.Ints else Int128.Longs
  }

  private val scale =
    Some(input).collect { case decimal: DecimalType => decimal.scale }.getOrElse(0)

  val request: Request = {
    val wide = DecimalType(DecimalType.MAX_PRECISION, scale)
    if (isWide) {
      val flagged = new StructType().add("sum", wide).add("overflow", BooleanType)
      Request(Source.Own(0), GroupByAggregation.sumOverflow(), flagged)
    } else Request(Source.Own(0), GroupByAggregation.wideSum(), wide)
  }

  /** Expressions cannot make an interval of a total, or check one that is all fraction. */
  def ifPlain(
      buffers: Seq[Expression] => Seq[Expression]): Option[Seq[Expression] => Seq[Expression]] =
    if (Layout.isInterval(buffer) || scale == DecimalType.MAX_PRECISION) None else Some(buffers)

  /** An overflow raises an error, after which the methods below decide. */
  def fitted(result: Expression): Expression = Cast(result, buffer, None, EvalMode.ANSI)

  def valueOf(result: Expression): Expression = if (isWide) GetStructField(result, 0) else result

  /** As [[fitted]]. A wide total may have 39 digits, which only a cast to under 38 would check. */
  def zeroIfEmpty(result: Expression): Expression = {
    val total = Sums.orZero(valueOf(result))
    if (!isWide) fitted(total)
    else {
      val checked =
        Cast(total, DecimalType(DecimalType.MAX_PRECISION - 1, scale), None, EvalMode.ANSI)
      If(GetStructField(result, 1), Literal(null, buffer), fitted(checked))
    }
  }

  /** Zero for no values, and null for an overflow. */
  def orNull(result: HostColumn): HostColumn = narrow(result, putZero, _.putNull(_))

  /** Null for no values. */
  def orRaise(result: HostColumn, raise: () => Unit): HostColumn =
    narrow(result, _.putNull(_), (_, _) => fail(raise))

  /** As [[orRaise]], but zero for no values. */
  def orZero(result: HostColumn, raise: () => Unit): HostColumn =
    narrow(result, putZero, (_, _) => fail(raise))

  private def putZero(to: ColumnBuilder, row: Int): Unit = to.putInt128(row, 0, 0)

  private def fail(raise: () => Unit): Unit = {
    raise()
    throw new ArithmeticException("long overflow")
  }

  def isEmpty(result: HostColumn): HostColumn = {
    val sums = totals(result)
    ColumnBuilder.build(BooleanType, sums.rows)(to => row => to.putBoolean(row, sums.isNullAt(row)))
  }

  private def totals(result: HostColumn) = if (isWide) result.field(0) else result

  private def narrow(
      result: HostColumn,
      putEmpty: (ColumnBuilder, Int) => Unit,
      putOverflow: (ColumnBuilder, Int) => Unit): HostColumn = {
    val sums = totals(result)
    val halves = sums.longs
    ColumnBuilder.build(buffer, sums.rows) { to => row =>
      val low = halves(2 * row)
      val high = halves(2 * row + 1)
      val hasWrapped = isWide && result.children(1).getBoolean(row)
      if (sums.isNullAt(row)) putEmpty(to, row)
      else if (hasWrapped || !range.contains(low, high)) putOverflow(to, row)
      else to.putInt128(row, low, high)
    }
  }
}
