package dev.warpfold.spark.data

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BaseGenericInternalRow, GenericInternalRow}
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}
import org.apache.spark.sql.types.{ArrayType, DataType, Decimal, StructType}
import org.apache.spark.unsafe.types.UTF8String

/** One row of a batch. Unlike Spark's, it knows its columns' class, so no getter is virtual. */
final class BatchRow(columns: Array[HostColumn]) extends BaseGenericInternalRow {
  private var row = 0

  def moveTo(index: Int): Unit = row = index

  override def numFields: Int = columns.length
  override def isNullAt(ordinal: Int): Boolean = columns(ordinal).isNullAt(row)
  override def getBoolean(ordinal: Int): Boolean = columns(ordinal).getBoolean(row)
  override def getByte(ordinal: Int): Byte = columns(ordinal).getByte(row)
  override def getShort(ordinal: Int): Short = columns(ordinal).getShort(row)
  override def getInt(ordinal: Int): Int = columns(ordinal).getInt(row)
  override def getLong(ordinal: Int): Long = columns(ordinal).getLong(row)
  override def getFloat(ordinal: Int): Float = columns(ordinal).getFloat(row)
  override def getDouble(ordinal: Int): Double = columns(ordinal).getDouble(row)
  override def getUTF8String(ordinal: Int): UTF8String = columns(ordinal).getUTF8String(row)
  override def getBinary(ordinal: Int): Array[Byte] = columns(ordinal).getBinary(row)

  override def getArray(ordinal: Int): ArrayData =
    withNulls(columns(ordinal).getArray(row), columns(ordinal).dataType).asInstanceOf[ArrayData]

  override def getStruct(ordinal: Int, fields: Int): InternalRow =
    withNulls(columns(ordinal).getStruct(row), columns(ordinal).dataType).asInstanceOf[InternalRow]

  override def getDecimal(ordinal: Int, precision: Int, scale: Int): Decimal =
    columns(ordinal).getDecimal(row, precision, scale)

  override def get(ordinal: Int, dataType: DataType): AnyRef =
    if (isNullAt(ordinal)) null
    else InternalRow.getAccessor(dataType)(this, ordinal).asInstanceOf[AnyRef]

  override protected def genericGet(ordinal: Int): Any = get(ordinal, columns(ordinal).dataType)

  override def setNullAt(ordinal: Int): Unit = update(ordinal, null)

  override def update(ordinal: Int, value: Any): Unit =
    throw new UnsupportedOperationException("a batch's row cannot be changed")

  /** Interpreted expressions expect `get` to give null for a null, which Spark's views do not. */
  private def withNulls(value: Any, dataType: DataType): Any = (value, dataType) match {
    case (array: ArrayData, ArrayType(element, hasNulls)) if hasNulls || !Layout.isFlat(element) =>
      val read = InternalRow.getAccessor(element)
      val elements = Array.tabulate[Any](array.numElements())(read(array, _))
      new GenericArrayData(elements.map(withNulls(_, element)))
    case (struct: InternalRow, StructType(fields)) =>
      new GenericInternalRow(Array.tabulate[Any](fields.length) { at =>
        withNulls(InternalRow.getAccessor(fields(at).dataType)(struct, at), fields(at).dataType)
      })
    case _ => value
  }
}
