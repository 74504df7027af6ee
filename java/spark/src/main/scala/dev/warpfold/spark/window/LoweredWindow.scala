package dev.warpfold.spark.window

import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.types.DataType

import dev.warpfold.{OrderByArg, RegressionStatistic}
import dev.warpfold.spark.data.{HostColumn, Int128, Layout}

/**
 * A window operator in the backend's terms. Numbers name the columns of `staged`.
 *
 * @param staged
 *   the input's columns, and then any that are made from them
 * @param calls
 *   what the backend works out for each row
 * @param results
 *   the output, in terms of the input and the calls' attributes
 * @param mostRank
 *   if set, the one call is a rank, and the rows past this one are dropped
 */
final private[window] case class LoweredWindow(
    input: Seq[Attribute],
    staged: Seq[Expression],
    keys: Seq[Int],
    order: Seq[Order],
    sort: Seq[Order],
    calls: Seq[(Call, Attribute)],
    results: Seq[Expression],
    limits: Seq[Limit],
    mostRank: Option[Int] = None) {

  /** Whether it can take a batch as the backend has it. Limits are measured on the heap. */
  def takesBackend: Boolean = limits.isEmpty && staged.forall(of => Layout.isFlat(of.dataType))
}

final private[window] case class Order(column: Int, isAscending: Boolean, hasNullsFirst: Boolean) {
  def of(place: Int): OrderByArg =
    if (isAscending) OrderByArg.asc(place, hasNullsFirst)
    else OrderByArg.desc(place, !hasNullsFirst)
}

/** A bound is how far the frame reaches past the row, which is negative before it; or unbounded. */
sealed private[window] trait Frame

private[window] object Frame {
  final case class Rows(from: Option[Int], to: Option[Int]) extends Frame

  /** Each end is unbounded, or at the rows that tie with this one. */
  final case class Peers(isOpenBefore: Boolean, isOpenAfter: Boolean) extends Frame

  /** Along the one order column. A decimal's distances are unscaled. */
  final case class Range(from: Option[BigDecimal], to: Option[BigDecimal]) extends Frame

  /** Each end is unbounded, or at the order's value that the row has in this column. */
  final case class Between(from: Option[Int], to: Option[Int]) extends Frame

  val Whole: Frame = Rows(None, None)
  val SoFar: Frame = Rows(None, Some(0))
}

sealed private[window] trait Statistic

private[window] object Statistic {
  case object Variance extends Statistic
  case object Skewness extends Statistic
  case object Kurtosis extends Statistic
}

sealed private[window] trait Call

private[window] object Call {
  case object Rank extends Call
  case object DenseRank extends Call
  case object PercentRank extends Call

  sealed trait Framed extends Call {
    def column: Int
    def frame: Frame
  }

  final case class Count(column: Int, frame: Frame, countsNulls: Boolean) extends Framed
  final case class Sum(column: Int, frame: Frame, total: DataType) extends Framed
  final case class Extreme(column: Int, frame: Frame, isMax: Boolean) extends Framed
  final case class Moment(column: Int, frame: Frame, of: Statistic) extends Framed
  final case class Nth(column: Int, frame: Frame, place: Int, ignoresNulls: Boolean) extends Framed

  sealed trait Paired extends Framed {
    def second: Int
  }

  final case class ExtremeBy(column: Int, second: Int, frame: Frame, isMax: Boolean) extends Paired

  final case class Regression(column: Int, second: Int, frame: Frame, of: RegressionStatistic)
      extends Paired

  final case class Shift(column: Int, offset: Int, defaults: Option[Int]) extends Framed {
    override def frame: Frame = Frame.Whole
  }
}

/**
 * Rules out an overflow in Spark's arithmetic, which would raise an error or wrap: a column's
 * magnitudes, added up or each by itself, stay below a bound. A task that passes one goes to Spark.
 */
final private[window] case class Limit(column: Int, bound: Double, isOfTotal: Boolean) {
  def measure(before: Double, values: HostColumn): Double = {
    var measured = before
    var row = 0
    while (row < values.rows) {
      if (!values.isNullAt(row)) {
        val magnitude = Limit.magnitude(values, row)
        if (isOfTotal) measured += magnitude else if (magnitude > measured) measured = magnitude
      }
      row += 1
    }
    measured
  }

  /** With room for the errors of measuring in doubles. */
  def allows(measured: Double): Boolean = measured < bound * (1 - 1e-6)
}

private object Limit {
  private def magnitude(values: HostColumn, row: Int): Double =
    if (values.layout eq Layout.Longs) Math.abs(values.getLong(row).toDouble)
    else if (values.layout eq Layout.Ints) Math.abs(values.getInt(row).toDouble)
    else if (values.layout eq Layout.Shorts) Math.abs(values.getShort(row).toDouble)
    else if (values.layout eq Layout.Bytes) Math.abs(values.getByte(row).toDouble)
    else Int128.roughMagnitude(values.longs(2 * row), values.longs(2 * row + 1))
}
