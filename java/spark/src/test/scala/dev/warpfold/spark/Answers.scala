package dev.warpfold.spark

import scala.collection.mutable

import org.apache.spark.sql.Row

/** Compares results whose rows may come in any order, and whose doubles may differ in last bits. */
object Answers {

  /** What differs, if anything does. The tolerance is of the relative error. */
  def difference(expected: Seq[Row], found: Seq[Row], tolerance: Double): Option[String] =
    if (expected.size != found.size) Some(s"${found.size} rows in place of ${expected.size}")
    else {
      // Doubles that nearly tie may sort either way, so a row's match need not be the next.
      val unmatched = mutable.ListBuffer(sorted(found): _*)
      sorted(expected).iterator
        .filterNot { row =>
          val at = unmatched.indexWhere(agree(row, _, tolerance))
          if (at >= 0) unmatched.remove(at)
          at >= 0
        }
        .map { row =>
          val at = (0 until row.size).find(i => !agree(row(i), unmatched.head(i), tolerance))
          s"in column ${at.getOrElse(-1)},\n  found    ${unmatched.head}\n  expected $row"
        }
        .find(_ => true)
    }

  private def sorted(rows: Seq[Row]) = rows.map(row => (sortKey(row), row)).sortBy(_._1).map(_._2)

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
        Math.abs(left - right) <= tolerance * Math.abs(left)
      case _ => java.util.Objects.equals(expected, found)
    }
}
