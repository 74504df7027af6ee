package dev.warpfold.spark

import org.apache.spark.sql.Row

/** Compares results whose rows may come in any order, and whose doubles may differ in last bits. */
object Answers {

  /** What differs, if anything does. */
  def difference(expected: Seq[Row], found: Seq[Row], tolerance: Double): Option[String] =
    if (expected.size != found.size) Some(s"${found.size} rows in place of ${expected.size}")
    else {
      expected.sortBy(sortKey).zip(found.sortBy(sortKey)).collectFirst {
        case (left, right) if !agree(left, right, tolerance) =>
          val at = (0 until left.size).find(i => !agree(left(i), right(i), tolerance))
          s"in column ${at.getOrElse(-1)},\n  found    $right\n  expected $left"
      }
    }

  private def sortKey(value: Any): String = value match {
    case row: Row => row.toSeq.map(sortKey).mkString("(", ",", ")")
    case items: scala.collection.Seq[_] => items.map(sortKey).mkString("[", ",", "]")
    case bytes: Array[Byte] => bytes.mkString("x", " ", "")
    case double: Double => (double.toFloat + 0f).toString
    case float: Float => (float + 0f).toString
    case other => String.valueOf(other)
  }

  private def agree(expected: Any, found: Any, tolerance: Double): Boolean =
    (expected, found) match {
      case (left: Row, right: Row) => agree(left.toSeq, right.toSeq, tolerance)
      case (left: scala.collection.Seq[_], right: scala.collection.Seq[_]) =>
        left.corresponds(right)(agree(_, _, tolerance))
      case (left: Array[Byte], right: Array[Byte]) => left.sameElements(right)
      case (left: Double, right: Double) if tolerance > 0 && java.lang.Double.isFinite(left) =>
        Math.abs(left - right) <= tolerance * Math.max(Math.abs(left), 1)
      case _ => java.util.Objects.equals(expected, found)
    }
}
