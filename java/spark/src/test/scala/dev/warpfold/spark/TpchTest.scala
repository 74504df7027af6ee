package dev.warpfold.spark

import org.junit.jupiter.api.{DynamicTest, Tag, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

@Tag("long")
class TpchTest extends SparkSuite {

  /** The least scale at which every query has rows. */
  private val Scale = 0.02

  /** These total their rows without keys; the others group them. */
  private val Ungrouped = Set(6, 14, 19)

  @TestFactory
  def everyQuery(): Array[DynamicTest] = {
    (1 to 22).flatMap(Tpch.tablesOf).distinct.foreach(Tpch.register(spark, folder, _, Scale, 2))
    each(1 to 22) { number =>
      val run = compare(Tpch.query(number), tolerance = 0)
      assertTrue(run.outcome.get.nonEmpty)
      assertEquals(!Ungrouped(number), run.names.contains(Aggregate), run.plan.toString)
      assertEquals(Nil, run.reasons.filterNot(_.contains("without keys")))
    }
  }
}
