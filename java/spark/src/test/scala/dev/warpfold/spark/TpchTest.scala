package dev.warpfold.spark

import org.junit.jupiter.api.{DynamicTest, Tag, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

@Tag("long")
class TpchTest extends SparkSuite {

  /** The least scale at which every query has rows. */
  private val Scale = 0.02

  @TestFactory
  def everyQuery(): Array[DynamicTest] = {
    (1 to 22).flatMap(Tpch.tablesOf).distinct.foreach(Tpch.register(spark, folder, _, Scale, 2))
    each(1 to 22) { number =>
      val run = withConf("spark.sql.autoBroadcastJoinThreshold" -> "50k")(
        runs(Aggregate, Tpch.query(number), 0))
      assertTrue(run.outcome.get.nonEmpty)
      assertEquals(Nil, run.leftToSpark, run.plan.toString)
      assertEquals(0L, run.metric(Join, "sparkRows"))
      assertEquals(0L, run.metric(Scan, "sparkSplits"))
      if (number == 1 || number == 6) assertTrue(run.metric(Filter, "numOutputRows") > 0)
    }
  }
}
