package dev.warpfold.spark.steps

import java.util.{Arrays, List => JavaList}

import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import dev.warpfold.spark.data.Layout

/** The parts of a native plan, in the form that the library reads: lists that start with a name. */
object Nodes {
  type Node = JavaList[Any]

  def node(name: String, parts: Any*): Node = Arrays.asList[Any](name +: parts: _*)

  def call(name: String, arguments: Node*): Node = node("call", Seq[Any](name) ++ arguments: _*)

  /** The columns between two steps are named by their places. */
  def nameOf(place: Int): String = s"c$place"

  def column(place: Int): Node = node("column", nameOf(place))

  /** The source of a plan that is given a table. */
  def batch(types: Seq[DataType], first: Int = 0): Node = node("batch", fields(types, first): _*)

  /** The source of a plan to which tables are pushed. */
  def batches(types: Seq[DataType], first: Int): Node = node("batches", fields(types, first): _*)

  private def fields(types: Seq[DataType], first: Int) =
    types.zipWithIndex.map { case (of, place) => node(nameOf(first + place), typeOf(of)) }

  def select(values: Seq[Node]): Node = node(
    "select",
    values.zipWithIndex.map { case (value, place) => node("alias", nameOf(place), value) }: _*)

  /** Takes a value of a flat type, as Spark holds it in a row. */
  def literal(value: Any, dataType: DataType): Node = node(
    "literal",
    typeOf(dataType),
    value match {
      case decimal: Decimal =>
        decimal.toJavaBigDecimal.setScale(dataType.asInstanceOf[DecimalType].scale).unscaledValue
      case text: UTF8String => text.getBytes
      case float: Float => float.toDouble
      case other => other
    }
  )

  def text(value: String): Node = literal(UTF8String.fromString(value), StringType)

  def field(of: StructField): Node = node(of.name, typeOf(of.dataType))

  /** Intervals are plain integers, as in Spark's files. */
  def typeOf(dataType: DataType): Node = dataType match {
    case decimal: DecimalType => node("decimal", decimal.precision, decimal.scale)
    case BinaryType => node("binary")
    case TimestampType => node("instant")
    case array: ArrayType => node("list", typeOf(array.elementType))
    case struct: StructType => node("struct", struct.map(field): _*)
    case other =>
      val stored = Layout.timeType(other).getOrElse(Layout.backendType(other))
      node("stored", stored.getTypeId.getNativeId, 0)
  }
}
