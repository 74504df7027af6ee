package dev.warpfold.spark

import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** Runs queries whose scans, filters and projections are all to be native, whatever they feed. */
abstract class ScanSuite extends SparkSuite {
  protected def forced(query: String): Run = withConf(Force -> true)(runs(Scan, query, 0))

  /** Asserts too that no split went back to Spark, except for it to raise an error. */
  protected def native(query: String): Run = {
    val run = forced(query)
    def context = s"$query\n${run.plan}"
    assertFalse(run.plan.toString.contains("in Spark's code"), () => context)
    val stage = run.names.reverse.takeWhile(_ != Aggregate)
    assertEquals(Nil, stage.filter(Set("Filter", "Project")).toList, () => context)
    if (run.outcome.isSuccess) assertEquals(0L, run.metric(Scan, "sparkSplits"), () => context)
    run
  }

  protected def handedBack(query: String): Run = {
    val run = forced(query)
    assertTrue(run.metric(Scan, "sparkSplits") > 0, () => s"$query\n${run.outcome}\n${run.plan}")
    run
  }

  protected def rowsOf(run: Run): List[String] = run.outcome.get.map(_.mkString(" ")).sorted.toList
}
