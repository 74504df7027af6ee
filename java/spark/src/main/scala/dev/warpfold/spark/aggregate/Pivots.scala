package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.CreateArray
import org.apache.spark.sql.catalyst.expressions.aggregate.PivotFirst
import org.apache.spark.sql.types._

import dev.warpfold.{GroupByAggregation, NullPolicy}
import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.Refusal

/** The second half of a pivot. It has a buffer for each column, with the last value that is its. */
private[aggregate] object Pivots {
  def lower(pivot: PivotFirst, merges: Boolean): Lowering = {
    val (names, valueType) = (pivot.pivotColumnValues, pivot.valueColumn.dataType)
    val by = pivot.pivotColumn.dataType
    Refusal.unless(
      Layout.isFlat(by) && !Seq(FloatType, DoubleType, BinaryType).contains(by),
      s"a pivot by ${by.sql} is not supported")
    Refusal.unless(names.distinct.size == names.size, "a pivot names one value twice")
    val lowering =
      if (merges) {
        val last = GroupByAggregation.nth(-1, NullPolicy.EXCLUDE)
        Lowering(names.indices.map(at => Request(Source.Own(at), last, valueType)))
      } else {
        val cell = new StructType().add("place", IntegerType).add("value", valueType)
        val cells = Source.Made(placed(names.zipWithIndex.toMap, cell, _))
        Lowering(
          Seq(Request(cells, GroupByAggregation.collectList(), ArrayType(cell))),
          buffers = None,
          Some(results => spread(results.head, names.size)))
      }
    lowering.copy(finish = Some(new CreateArray(_)))
  }

  /** Null for a row that fills no column. */
  private def placed(places: Map[Any, Int], cell: StructType, columns: Seq[HostColumn]) = {
    val (by, values) = (new BatchRow(Array(columns.head)), columns(1))
    val found = Array.tabulate(values.rows) { row =>
      by.moveTo(row)
      places.getOrElse(by.get(0, columns.head.dataType), -1)
    }
    val isUsed = Validity.where(values.rows)(row => found(row) >= 0 && !values.isNullAt(row))
    HostColumn.struct(cell, isUsed, HostColumn.flat(IntegerType, values.rows, found, null), values)
  }

  private def spread(lists: HostColumn, width: Int): Seq[HostColumn] = {
    val cells = lists.children(0)
    val chosen = Array.fill(width, lists.rows)(-1)
    Loop(lists.rows) { group =>
      val start = lists.offsets(group)
      Loop(lists.lengthAt(group))(i =>
        chosen(cells.children(0).getInt(start + i))(group) = start + i)
    }
    chosen.toList.map(rows => cells.children(1).gather(rows))
  }
}
