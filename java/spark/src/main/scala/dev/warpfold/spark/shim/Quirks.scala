package dev.warpfold.spark.shim

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types.{BooleanType, DataType, Decimal, DoubleType}

/** Answers that Spark has changed. Patches and vendors backport them, so this Spark is asked. */
object Quirks {
  private val Input = BoundReference(0, DoubleType, nullable = false)

  /** Whether `collect_set` keeps one zero and one NaN. */
  lazy val normalisesSets: Boolean = {
    val set = aggregate(new CollectSet(Input), -0d, 0d, Double.NaN, Double.NaN)
    set.asInstanceOf[ArrayData].toDoubleArray().map(_.toString).sorted.mkString(" ") == "0.0 NaN"
  }

  /** Whether `mode` counts both zeros as one value, and gives the positive one. */
  lazy val normalisesModes: Boolean =
    aggregate(new Mode(Input), -0d, -0d, 0d, 0d, 1d, 1d, 1d).toString == "0.0" &&
      aggregate(new Mode(Input), -0d).toString == "0.0"

  /** Whether the slope and the intercept leave a row out of x's variance if its y is null. */
  lazy val regressesPairs: Boolean = {
    val (y, x) = (AttributeReference("y", DoubleType)(), AttributeReference("x", DoubleType)())
    RegrSlope(y, x).updateExpressions.last.references.contains(y)
  }

  /** Whether a negative number has the bits of a long, however narrow it is. */
  def countsBitsAsLong(dataType: DataType): Boolean =
    dataType == BooleanType || BitwiseCount(Cast(Literal(-1), dataType)).eval() == 64

  /** Whether a long product or quotient keeps a digit more than its type, and is cut after that. */
  lazy val roundsDecimalsOnce: Boolean =
    (Decimal("2") / Decimal("3")).toJavaBigDecimal.toPlainString == "0." + "6" * 39

  /** A percentile between two values, to the last bit. */
  def interpolate(low: Double, high: Double, position: Double): Double =
    if (weighsBothEnds) {
      (Math.ceil(position) - position) * low + (position - Math.floor(position)) * high
    } else low + (position - Math.floor(position)) * (high - low)

  /** The distance between these overflows. */
  private lazy val weighsBothEnds: Boolean =
    aggregate(new Percentile(Input, Literal(0.5)), -Double.MaxValue, Double.MaxValue) == 0d

  private def aggregate[T](function: TypedImperativeAggregate[T], values: Double*): Any =
    function.eval(values.foldLeft(function.createAggregationBuffer()) { (buffer, value) =>
      function.update(buffer, InternalRow(value))
    })
}
