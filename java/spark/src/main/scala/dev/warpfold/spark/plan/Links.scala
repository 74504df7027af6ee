package dev.warpfold.spark.plan

import org.apache.spark.sql.execution.SparkPlan

/**
 * Adaptive execution plans again after each stage. By tags it finds the topmost operator that came
 * from a logical one, and takes that for all of it. So each operator that is made in place of
 * another must have its tags: the one above may be removed, as a window removes a sort.
 */
object Links {
  def inPlaceOf[T <: SparkPlan](original: SparkPlan)(made: T): T = {
    made.copyTagsFrom(original)
    made
  }
}
