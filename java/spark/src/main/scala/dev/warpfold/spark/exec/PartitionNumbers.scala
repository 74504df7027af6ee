package dev.warpfold.spark.exec

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.unsafe.hash.Murmur3_x86_32

import dev.warpfold.spark.data.{HostBatch, HostColumn, Layout, Projector}

/** Evaluates a partitioning's own expression; for keys of 32 or 64 bits, a column at a time. */
final class PartitionNumbers(expression: Expression, input: Seq[Attribute]) {
  private var hashes = new Array[Int](0)

  /** The result may be longer than the batch, and the caller may change it. */
  val of: HostBatch => Array[Int] = BindReferences.bindReference(expression, input) match {
    case modulo: Pmod if isHashOfWords(modulo.left) && modulo.right.foldable =>
      val hash = modulo.left.asInstanceOf[HashExpression[_]]
      val ordinals = hash.children.map(_.asInstanceOf[BoundReference].ordinal)
      val partitions = modulo.right.eval().asInstanceOf[Int]
      batch =>
        numbers(ordinals.map(batch.columns), batch.rows, hash.seed.asInstanceOf[Int], partitions)
    case _ =>
      val projector = new Projector(Seq(expression), input)
      projector.whole(_).columns.head.ints
  }

  /** Spark 4's hash for collations differs from the plain one only for strings. */
  private def isHashOfWords(hash: Expression) =
    hash.getClass.getSimpleName.endsWith("Murmur3Hash") && hash.children.forall { key =>
      key.isInstanceOf[BoundReference] && Seq(Layout.Ints, Layout.Longs).contains(
        Layout.of(key.dataType))
    }

  private def numbers(keys: Seq[HostColumn], rows: Int, seed: Int, partitions: Int): Array[Int] = {
    if (hashes.length < rows) hashes = new Array[Int](rows + rows / 8)
    val result = hashes
    java.util.Arrays.fill(result, 0, rows, seed)
    keys.foreach(key =>
      if (key.layout == Layout.Ints) mixInts(key, result) else mixLongs(key, result))
    // Dividing is slow. The product's floor is the quotient, or one off at a multiple.
    val reciprocal = 1d / partitions
    var row = 0
    while (row < rows) {
      val rest = result(row) - Math.floor(result(row) * reciprocal).toInt * partitions
      result(row) =
        if (rest < 0) rest + partitions else if (rest >= partitions) rest - partitions else rest
      row += 1
    }
    result
  }

  private def mixInts(key: HostColumn, into: Array[Int]): Unit = {
    val values = key.ints
    var row = 0
    while (row < key.rows) {
      if (!key.isNullAt(row)) into(row) = Murmur3_x86_32.hashInt(values(row), into(row))
      row += 1
    }
  }

  private def mixLongs(key: HostColumn, into: Array[Int]): Unit = {
    val values = key.longs
    var row = 0
    while (row < key.rows) {
      if (!key.isNullAt(row)) into(row) = Murmur3_x86_32.hashLong(values(row), into(row))
      row += 1
    }
  }
}
