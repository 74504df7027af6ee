package dev.warpfold.spark

import org.junit.jupiter.api.{DynamicTest, Tag, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

@Tag("long")
class TpchTest extends SparkSuite {

  /** The least scale at which every query has rows. */
  private val Scale = 0.02

  /** These total the rows of a join without keys. */
  private val Ungrouped = Set(14, 19)

  @TestFactory
  def everyQuery(): Array[DynamicTest] = {
    (1 to 22).flatMap(Tpch.tablesOf).distinct.foreach(Tpch.register(spark, folder, _, Scale, 2))
    each(1 to 22) { number =>
      val run = compare(Tpch.query(number), tolerance = 0)
      assertTrue(run.outcome.get.nonEmpty)
      assertEquals(!Ungrouped(number), run.names.contains(Aggregate), run.plan.toString)
      assertEquals(Nil, run.reasons.filterNot(_.contains("without keys")))
      assertEquals(0L, run.metric(Scan, "sparkSplits"))
      if (number == 1 || number == 6) assertTrue(run.metric(Filter, "numOutputRows") > 0)
    }
  }
}
