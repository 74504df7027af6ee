package org.apache.spark.sql.execution.warpfold

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.joins.HashedRelation

/** Reads what Spark broadcasts for a hash join. It is in this package because that type is private. */
object Relations {

  /** Its rows, in which no key is null. Nothing for a relation that stands for other rows. */
  def rowsOf(broadcast: Any): Option[Iterator[InternalRow]] = {
    val relation = broadcast.asInstanceOf[HashedRelation].asReadOnlyCopy()
    Some(relation.getClass.getSimpleName).collect {
      case "EmptyHashedRelation$" => Iterator.empty
      case "UnsafeHashedRelation" => relation.valuesWithKeyIndex().map(_.getValue)
      case "LongHashedRelation" => relation.keys().flatMap(key => relation.get(key.getLong(0)))
    }
  }
}
