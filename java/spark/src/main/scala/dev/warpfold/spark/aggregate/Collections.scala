package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.catalyst.expressions.aggregate.{
  AggregateFunction,
  CollectList,
  CollectSet
}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.Platform

import dev.warpfold.{GroupByAggregation, NaNEquality, NullEquality, NullPolicy}
import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.shim.{Quirks, Shim}

/** `collect_list` and `collect_set`, whose buffer is the bytes of a row that holds one array. */
private[aggregate] object Collections {
  def list(list: CollectList, merges: Boolean): Lowering = {
    Refusal.unless(
      !Shim.current.keepsNulls(list),
      "collect_list with RESPECT NULLS is not supported")
    if (merges) lower(list, decoded(list), GroupByAggregation.mergeLists(), identity)
    else lower(list, Source.Own(0), GroupByAggregation.collectList(), identity)
  }

  def set(set: CollectSet, merges: Boolean): Lowering = {
    val element = set.child.dataType
    val isFloat = element == FloatType || element == DoubleType
    Refusal.unless(!Shim.current.keepsNulls(set), "collect_set with RESPECT NULLS is not supported")
    if (element == BinaryType || !Layout.isFlat(element) || isFloat && !Quirks.normalisesSets) {
      throw Refusal.ofInput(set)
    }
    val (nulls, nans) = (NullEquality.EQUAL, NaNEquality.ALL_EQUAL)
    if (merges) lower(set, decoded(set), GroupByAggregation.mergeSets(nulls, nans), identity)
    else {
      val collect = GroupByAggregation.collectSet(NullPolicy.EXCLUDE, nulls, nans)
      lower(set, Source.Own(0), collect, sets => { normalise(sets.children(0)); sets })
    }
  }

  private def lower(
      function: AggregateFunction,
      source: Source,
      aggregation: GroupByAggregation,
      tidy: HostColumn => HostColumn): Lowering = {
    Refusal.checkTypes(Seq(function))
    Lowering(
      Seq(Request(source, aggregation, function.dataType)),
      buffers = None,
      Some(results => Seq(encode(tidy(results.head)))),
      Some(results => tidy(results.head)))
  }

  /** Spark's sets hold the bits of floats, so each zero and each NaN must have the same. */
  def normalise(elements: HostColumn): Unit =
    elements.values match {
      case doubles: Array[Double] =>
        Loop(elements.rows)(i => doubles(i) = if (doubles(i).isNaN) Double.NaN else doubles(i) + 0d)
      case floats: Array[Float] =>
        Loop(elements.rows)(i => floats(i) = if (floats(i).isNaN) Float.NaN else floats(i) + 0f)
      case _ =>
    }

  private def encode(lists: HostColumn): HostColumn = {
    val (toUnsafe, row) =
      (UnsafeProjection.create(Array(lists.dataType)), new BatchRow(Array(lists)))
    ColumnBuilder.build(BinaryType, lists.rows) { to => index =>
      row.moveTo(index)
      val buffer = toUnsafe(row)
      to.putBytes(index, buffer.getBaseObject, buffer.getBaseOffset, buffer.getSizeInBytes)
    }
  }

  private def decoded(function: AggregateFunction) = Source.Made { columns =>
    val (buffers, row) = (columns.head, new UnsafeRow(1))
    ColumnBuilder.build(function.dataType, buffers.rows) { to => index =>
      val address = Platform.BYTE_ARRAY_OFFSET.toLong + buffers.offsets(index)
      row.pointTo(buffers.bytes, address, buffers.lengthAt(index))
      to.putArray(index, row.getArray(0))
    }
  }
}
