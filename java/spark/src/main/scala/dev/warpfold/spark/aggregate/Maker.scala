package dev.warpfold.spark.aggregate

import org.apache.spark.sql.types.{ByteType, StructType}

import dev.warpfold.{ColumnVector, Scalar}
import dev.warpfold.spark.data.{BackendBatch, HostBatch, HostColumn}
import dev.warpfold.spark.runtime.Scope

/** Makes a column of the table that is grouped, from the input's. Equal makers share theirs. */
sealed private[aggregate] trait Maker {
  def onHeap(batch: HostBatch): HostColumn = this match {
    case Maker.Column(ordinal) => batch.columns(ordinal)
    case Maker.SameKey => HostColumn.flat(ByteType, batch.rows, new Array[Byte](batch.rows), null)
    case Maker.Struct(form, ordinals) =>
      HostColumn.struct(form, null, ordinals.map(batch.columns): _*)
    case Maker.OnHeap(make, ordinals) => make(ordinals.map(batch.columns))
  }

  def inBackend(batch: BackendBatch, scope: Scope): ColumnVector = this match {
    case Maker.Column(ordinal) => batch.table.getColumn(ordinal)
    case Maker.SameKey =>
      scope.own(ColumnVector.fromScalar(scope.own(Scalar.fromByte(0: Byte)), batch.rows))
    case Maker.Struct(_, ordinals) =>
      scope.own(ColumnVector.makeStruct(ordinals.map(batch.table.getColumn): _*))
    case _: Maker.OnHeap => throw new IllegalStateException("this column is made on the heap")
  }
}

private[aggregate] object Maker {
  final case class Column(ordinal: Int) extends Maker
  case object SameKey extends Maker
  final case class Struct(form: StructType, ordinals: Seq[Int]) extends Maker
  final case class OnHeap(make: Seq[HostColumn] => HostColumn, ordinals: Seq[Int]) extends Maker
}
