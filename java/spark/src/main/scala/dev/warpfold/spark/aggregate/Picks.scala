package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.{IsNotNull, Literal}
import org.apache.spark.sql.types.{BooleanType, DataType, StructType}

import dev.warpfold.{GroupByAggregation, NullPolicy}
import dev.warpfold.spark.data.{ColumnBuilder, HostColumn, Validity}

/** `first`, `last` and `any_value`, whose buffers are a value and whether one was found. */
private[aggregate] object Picks {

  /** @param hasFlags whether a second column says which rows take part */
  def at(place: Int, dataType: DataType, ignoresNulls: Boolean, hasFlags: Boolean): Lowering = {
    val amongValid = GroupByAggregation.nth(place, NullPolicy.EXCLUDE)
    if (ignoresNulls) {
      Lowering(
        Seq(Request(Source.Own(0), amongValid, dataType)),
        Some(r => Seq(r.head, IsNotNull(r.head))))
    } else if (hasFlags) {
      // A struct tells a null value from a row that takes no part.
      val boxed = new StructType().add("value", dataType)
      val box = Source.Made { columns =>
        val flags = columns(1)
        val takesPart = Validity.where(flags.rows)(r => !flags.isNullAt(r) && flags.getBoolean(r))
        HostColumn.struct(boxed, takesPart, columns.head)
      }
      val boxes = Request(box, amongValid, boxed)
      Lowering(Seq(boxes), buffers = None, Some(r => Seq(r.head.field(0), isValid(r.head))))
    } else {
      val amongAll = Request(Source.Own(0), GroupByAggregation.nth(place), dataType)
      Lowering(Seq(amongAll), Some(r => Seq(r.head, Literal.TrueLiteral)))
    }
  }

  private def isValid(column: HostColumn) =
    ColumnBuilder.build(BooleanType, column.rows) { to => row =>
      to.putBoolean(row, !column.isNullAt(row))
    }
}
