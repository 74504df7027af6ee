package dev.warpfold.spark

import scala.util.Random

import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.aggregate.{PackedPercentile, WarpfoldAggregateExec}
import dev.warpfold.spark.data.Selection

/** Exact percentiles, whose values travel packed when both stages are warpfold's. */
class PercentileTest extends SparkSuite {
  private val Fractions = "array(0, 0.001, 0.25, 0.5, 0.777, 1)"

  private def packedStages(run: Run) = run.operators.count {
    case stage: WarpfoldAggregateExec =>
      assertTrue(stage.missingInput.isEmpty, stage.toString)
      stage.aggregateExpressions.exists(_.aggregateFunction.isInstanceOf[PackedPercentile])
    case _ => false
  }

  private def packs(query: String): Unit =
    assertEquals(2, packedStages(runs(Aggregate, query, tolerance = 0)), query)

  @Test
  @Tag("short")
  def bothStagesOrNeither(): Unit = withAndWithoutAdaptive {
    packs("SELECT k, median(f64), sum(i32), median(d25) FROM samples GROUP BY k")
    packs("SELECT median(i8) FILTER (WHERE flag), percentile(d7, 0.3) FROM samples")
    for (calls <- Seq("median(d25)", "median(f64), count(DISTINCT word)")) {
      val run = runs(Aggregate, s"SELECT k, $calls FROM samples GROUP BY k", tolerance = 0)
      assertEquals(0, packedStages(run), calls)
    }
    // Only the final stage has the total that stays with Spark.
    val mixed = compare("SELECT median(f64), sum(d38) FROM samples", tolerance = 0)
    assertEquals((1, 0), (mixed.names.count(_ == Aggregate), packedStages(mixed)))
  }

  /** Each of the four tasks has 3,000 rows. A group's values are listed unless they repeat. */
  @TestFactory
  def listedAndCountedValues(): Array[DynamicTest] = each(
    Seq(
      "hash(id)",
      "id div 14",
      "id % 5 - 2",
      "id % 3000 div 10",
      "if(id % 7 = 0, id % 2, id % 3000)",
      "if(id < 6000, id % 3 * 1000, id - 9000)",
      "if(id % 11 < 4, null, if(id < 3000, 7, id))",
      "if(id % 7 = 3, null, id % 9)"
    )) { value =>
    for (rows <- Seq(700, 1 << 20)) withConf(BatchRows -> rows) {
      packs(s"SELECT id % 7, percentile($value, $Fractions) FROM range(0, 12000, 1, 4) GROUP BY 1")
    }
  }

  @Test
  def valuesThatComeToRepeatAcrossTasks(): Unit = withConf(BatchRows -> 7) {
    val value = "if(id % 7 = 0, id % 2, if(id < 90000, id % 3000 div 10, id))"
    packs(s"SELECT id % 7, percentile($value, $Fractions) FROM range(0, 120000, 1, 40) GROUP BY 1")
  }

  @TestFactory
  def theEndsOfEachType(): Array[DynamicTest] = each(
    Seq(
      "-128Y, 127Y, 0Y, -1Y",
      "-2147483648, 2147483647, 1",
      "-9223372036854775808L, 9223372036854775807L, 9223372036854775806L, -1L, 0L",
      "float('-inf'), float('nan'), -1.5F, 3.4E38F, float('inf'), -1E-45F",
      "double('-inf'), double('nan'), -1.5D, 4.9E-324D, -1.7E308D, double('inf')",
      "-99999999999999.9999, 99999999999999.9999, 0.0001, -0.0001"
    )) { values =>
    for (copies <- Seq(2, 500)) {
      val value = s"array($values)[int(pmod(hash(id), size(array($values))))]"
      packs(
        s"SELECT id % 9, percentile($value, $Fractions) FROM range(0, ${copies * 27}, 1, 3) GROUP BY 1")
    }
  }

  @Test
  def twoUsesShareOneShuffleOnlyIfTheyPackAlike(): Unit = withAndWithoutAdaptive {
    def of(fraction: Double) = s"SELECT k, percentile(i32, $fraction) FROM samples GROUP BY k"
    runs(Aggregate, Seq(0.5, 0.5, 0.9).map(of).mkString(" UNION ALL "), tolerance = 0)
  }

  @Test
  def selectionAgreesWithSorting(): Unit = {
    val random = new Random(3)
    val shapes = Seq[Int => Long](
      _ => random.nextLong(),
      _ => random.nextInt(3).toLong,
      _ => Seq(Long.MinValue, Long.MaxValue, -1L)(random.nextInt(3)),
      _ => Long.MaxValue,
      at => -at.toLong,
      at => Math.abs(at - 500L)
    )
    for (shape <- shapes; size <- Seq(1, 2, 23, 24, 25, 1000, 5000); count <- Seq(1, 2, 40)) {
      val values = Array.tabulate(size)(shape)
      val (sorted, places) = (values.sorted, Array.fill(count)(random.nextInt(size)))
      Selection.place(values, places)
      assertArrayEquals(places.map(sorted), places.map(values))
      assertArrayEquals(sorted, values.sorted)
    }
  }
}
