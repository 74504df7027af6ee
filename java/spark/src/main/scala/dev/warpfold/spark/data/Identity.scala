package dev.warpfold.spark.data

import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}

/** Equal only for expressions with the same values. Spark's own equality takes -0.0 for 0.0. */
final case class Identity private (canonical: Expression, literals: List[String])

object Identity {
  def of(expression: Expression): Identity = {
    val canonical = expression.canonicalized
    Identity(canonical, canonical.collect { case literal: Literal => literal.sql }.toList)
  }

  /** The first of each. */
  def distinct[T <: Expression](expressions: Seq[T]): Seq[T] = {
    val seen = scala.collection.mutable.Set.empty[Identity]
    expressions.toList.filter(expression => seen.add(of(expression)))
  }
}
