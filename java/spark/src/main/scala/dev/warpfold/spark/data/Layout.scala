package dev.warpfold.spark.data

import org.apache.spark.sql.types._

import dev.warpfold.{DType, HostColumnVector}

/** How the values of a Spark type lie in arrays. `width` is in bytes, and 0 if it varies. */
sealed abstract class Layout(val width: Int) extends Serializable {
  def newValues(rows: Int): AnyRef = this match {
    case Layout.Booleans | Layout.Bytes | Layout.Strings => new Array[Byte](rows)
    case Layout.Shorts => new Array[Short](rows)
    case Layout.Ints => new Array[Int](rows)
    case Layout.Longs => new Array[Long](rows)
    case Layout.Floats => new Array[Float](rows)
    case Layout.Doubles => new Array[Double](rows)
    case Layout.Wide => new Array[Long](Math.multiplyExact(rows, 2))
    case Layout.Lists | Layout.Structs => null
  }

  def hasOffsets: Boolean = this == Layout.Strings || this == Layout.Lists
}

object Layout {
  case object Booleans extends Layout(1)
  case object Bytes extends Layout(1)
  case object Shorts extends Layout(2)
  case object Ints extends Layout(4)
  case object Longs extends Layout(8)
  case object Floats extends Layout(4)
  case object Doubles extends Layout(8)

  /** Decimals of more than 18 digits, as two longs with the low one first. */
  case object Wide extends Layout(16)
  case object Strings extends Layout(0)
  case object Lists extends Layout(0)
  case object Structs extends Layout(0)

  private val MostDepth = 32

  def find(dataType: DataType): Option[Layout] = Option(dataType).collect {
    case BooleanType => Booleans
    case ByteType => Bytes
    case ShortType => Shorts
    case IntegerType | DateType | _: YearMonthIntervalType => Ints
    case LongType | TimestampType | TimestampNTZType | _: DayTimeIntervalType => Longs
    case FloatType => Floats
    case DoubleType => Doubles
    case decimal: DecimalType if decimal.scale >= 0 =>
      if (decimal.precision <= Decimal.MAX_LONG_DIGITS) Longs else Wide
    // A string with a collation is not equal to this one.
    case StringType | BinaryType => Strings
    case _: ArrayType => Lists
    case struct: StructType if struct.nonEmpty => Structs
  }

  def of(dataType: DataType): Layout =
    find(dataType).getOrElse(throw new IllegalArgumentException(s"no layout for ${dataType.sql}"))

  def supports(dataType: DataType): Boolean = {
    def within(depth: Int)(part: DataType): Boolean =
      depth > 0 && find(part).nonEmpty && childTypes(part).forall(within(depth - 1))
    within(MostDepth)(dataType)
  }

  /** The bytes of a row whose strings and lists are empty. */
  def leastWidth(dataType: DataType): Int = of(dataType) match {
    case Structs => childTypes(dataType).map(leastWidth).sum
    case other => if (other.hasOffsets) Integer.BYTES else other.width
  }

  def isFlat(dataType: DataType): Boolean = supports(dataType) && childTypes(dataType).isEmpty

  def isInterval(dataType: DataType): Boolean =
    dataType.isInstanceOf[DayTimeIntervalType] || dataType.isInstanceOf[YearMonthIntervalType]

  def childTypes(dataType: DataType): Seq[DataType] = dataType match {
    case array: ArrayType => Seq(array.elementType)
    case struct: StructType => struct.map(_.dataType)
    case _ => Nil
  }

  /** What a native plan has in place of the [[backendType]]. */
  def timeType(dataType: DataType): Option[DType] = Some(dataType).collect {
    case DateType => DType.TIMESTAMP_DAYS
    case TimestampType | TimestampNTZType => DType.TIMESTAMP_MICROSECONDS
  }

  /** The [[backendType]], with those of any children. */
  def backendTree(dataType: DataType): HostColumnVector.DataType = {
    val children = childTypes(dataType).map(backendTree)
    of(dataType) match {
      case Lists => new HostColumnVector.ListType(true, children.head)
      case Structs => new HostColumnVector.StructType(true, children: _*)
      case _ => new HostColumnVector.BasicType(true, backendType(dataType))
    }
  }

  /** Dates, times and intervals are plain integers to the backend. */
  def backendType(dataType: DataType): DType = (of(dataType), dataType) match {
    case (Longs, decimal: DecimalType) => DType.create(DType.DTypeEnum.DECIMAL64, -decimal.scale)
    case (_, decimal: DecimalType) => DType.create(DType.DTypeEnum.DECIMAL128, -decimal.scale)
    case (Booleans, _) => DType.BOOL8
    case (Bytes, _) => DType.INT8
    case (Shorts, _) => DType.INT16
    case (Ints, _) => DType.INT32
    case (Longs, _) => DType.INT64
    case (Floats, _) => DType.FLOAT32
    case (Doubles, _) => DType.FLOAT64
    case (Strings, _) => DType.STRING
    case (Lists, _) => DType.LIST
    case _ => DType.STRUCT
  }
}
