package dev.warpfold.spark

import scala.util.Random

import org.junit.jupiter.api.{DynamicTest, Tag, TestFactory}
import org.junit.jupiter.api.Assertions.assertTrue

import dev.warpfold.spark.Samples._
import dev.warpfold.spark.SparkSuite._

/** Each seed gives a query and its settings. `-Dwarpfold.test.seeds=N` tries more of them. */
class RandomQueryTest extends SparkSuite {
  private val Seeds = Integer.getInteger("warpfold.test.seeds", 16).intValue
  private val FirstSeed = Integer.getInteger("warpfold.test.firstSeed", 0).intValue

  /** A query that fails with the plugin and without compares little, so few may. */
  private def forSeeds(count: Int)(test: Maker => Seq[Run]): Array[DynamicTest] = {
    var (all, failed) = (0, Vector.empty[Option[String]])
    val cases = each(FirstSeed until FirstSeed + count) { seed =>
      val made = test(new Maker(seed))
      all += made.size
      failed ++= made.filter(_.outcome.isFailure).map(_.errorClass)
    }
    cases ++ each(Seq("few queries end in an error")) { _ =>
      assertTrue(
        all > 0 && failed.size <= 2 + all / 50,
        s"${failed.size} of $all: ${failed.distinct}")
    }
  }

  final private class Maker(seed: Int) {
    val random = new Random(seed * 0x9e3779b97f4a7c15L)

    def any[T](items: Seq[T]): T = items(random.nextInt(items.size))
    def some[T](most: Int)(make: => T): Seq[T] = Seq.fill(1 + random.nextInt(most))(make).distinct

    def key: String = any(
      Seq("k", "many", "flag", "word", "odd", "day", "i8 % 3", "pair", "d7 > 0"))
    def number: String = any(Numbers ++ Seq("i8 * 2", "f64 * k", "d7 * d15", "i32 / 7", "abs(i16)"))
    def exact: String = any(Integers ++ Decimals)
    def test: String = any(Seq("flag", "k > 2", "word IS NULL", "id % 3 = 0", "i8 > 120"))
    def table: String = any(Seq("samples", "sample_rows", s"samples WHERE $test"))

    /** One that does not depend on the order of the rows, and that a window takes too. */
    def total: String = any(
      Seq(
        s"${any(Seq("sum", "try_sum", "avg"))}($number)",
        s"${any(Seq("min", "max", "count"))}(${any(Ordered)})",
        s"${any(Seq("stddev", "var_pop"))}(${any(Seq("i16", "f64", "d7", "odd"))})",
        "count(*)"
      ))

    def aggregate: String = any(
      Seq(
        total,
        s"$total FILTER (WHERE $test)",
        s"round(avg(${any(Decimals)}), ${any(-2 to 3)})",
        s"percentile($exact, ${random.nextInt(101) / 100d})",
        s"count(DISTINCT ${any(Ordered)})",
        s"bit_xor(${any(Integers)})",
        s"sort_array(${any(Seq("collect_list", "collect_set"))}(${any(Seq(exact, "text", "at"))}))"
      ))

    def window: String = {
      def order(column: String) =
        s"$column ${any(Seq("ASC", "DESC"))} NULLS ${any(Seq("FIRST", "LAST"))}"
      def frame = {
        val ends = Seq.fill(2)(random.nextInt(41) - 20).sorted.map { rows =>
          if (rows == 0) "CURRENT ROW"
          else if (rows < 0) s"${-rows} PRECEDING"
          else s"$rows FOLLOWING"
        }
        s"BETWEEN ${any(Seq(ends.head, "UNBOUNDED PRECEDING"))} AND ${any(Seq(ends.last, "UNBOUNDED FOLLOWING"))}"
      }
      val over = s"OVER (PARTITION BY ${some(2)(key).mkString(", ")} ORDER BY"
      any(
        Seq(
          s"$total $over ${order(any(Ordered))}, id ROWS $frame)",
          s"$total $over ${order(any(Seq("many", "i8", "day", "d7", "odd")))} RANGE $frame)",
          s"${any(Seq("rank", "dense_rank", "percent_rank"))}() $over ${order(any(Ordered))})",
          s"${any(Seq("lead", "lag"))}(${any(Ordered)}, ${any(0 to 3)}) $over id)"
        ))
    }

    def batchRows: (String, Int) = BatchRows -> any(Seq(64, 500, 4096))

    def check(operator: String, query: String): Seq[Run] = Seq(true, false).map { isAnsi =>
      withConf(Ansi -> isAnsi, batchRows, Adaptive -> random.nextBoolean(), Force -> true) {
        runs(operator, query, if (operator == Project) 0 else 1e-9)
      }
    }

    def checkStacked(): Seq[Run] = {
      val query = new StackedQueries(random).next()
      val settings = Seq(
        Ansi -> (random.nextInt(4) > 0),
        Force -> random.nextBoolean(),
        batchRows,
        "spark.sql.autoBroadcastJoinThreshold" -> any(Seq("-1", "10m")),
        "spark.sql.adaptive.autoBroadcastJoinThreshold" -> any(Seq("-1", "10m"))
      )
      Seq(true, false).map(isOn => withConf(settings :+ (Adaptive -> isOn): _*)(compare(query)))
    }
  }

  @TestFactory
  @Tag("long")
  def stackedOperators(): Array[DynamicTest] = forSeeds(Math.max(Seeds, 40))(_.checkStacked())

  @TestFactory
  @Tag("short")
  def aFewStackedOperators(): Array[DynamicTest] = forSeeds(6)(_.checkStacked())

  @TestFactory
  @Tag("long")
  def aggregates(): Array[DynamicTest] = forSeeds(Seeds) { make =>
    val keys = make.some(3)(make.key).mkString(", ")
    val calls = make.some(5)(make.aggregate).mkString(", ")
    make.check(Aggregate, s"SELECT $keys, $calls FROM ${make.table} GROUP BY $keys")
  }

  /** Over files of a random layout. Errors are common here, and must be Spark's. */
  @TestFactory
  @Tag("long")
  def expressionsInScans(): Array[DynamicTest] = each(FirstSeed until FirstSeed + Seeds / 2) {
    seed =>
      val make = new Maker(seed)
      val values = new RandomExpressions(make.random)
      withConf(
        "parquet.block.size" -> make.any(Seq(4096, 1 << 20)),
        "parquet.page.row.count.limit" -> make.any(Seq(50, 20000)),
        "parquet.enable.dictionary" -> make.random.nextBoolean(),
        "parquet.writer.version" -> make.any(Seq("v1", "v2")),
        "spark.sql.parquet.writeLegacyFormat" -> make.random.nextBoolean()
      )(store("laid_out", s"SELECT * FROM samples SORT BY ${make.any(Ordered)}"))
      val rows = s"FROM laid_out WHERE ${values.test(2)} OR id < 200"
      val (key, total) = (values.any(2), values.exact(3))
      for (query <- Seq(
          s"SELECT id, ${Seq.fill(6)(values.any(3)).mkString(", ")} $rows",
          s"SELECT $key, count(*), max($total) $rows AND ${values.test(1)} GROUP BY 1")) {
        // Of two tasks with errors, either may fail first.
        inBothModes(
          withConf(Force -> true, make.batchRows, "spark.sql.files.minPartitionNum" -> 1) {
            val run = compare(query, tolerance = 0)
            assertTrue(run.names.contains(Scan) || run.reasons.nonEmpty, run.plan.toString)
          })
      }
  }

  @TestFactory
  @Tag("long")
  def windows(): Array[DynamicTest] = forSeeds(Seeds) { make =>
    make.check(Window, s"SELECT id, ${make.some(3)(make.window).mkString(", ")} FROM ${make.table}")
  }

  @TestFactory
  @Tag("long")
  def rounding(): Array[DynamicTest] = forSeeds(Seeds) { make =>
    val calls =
      make.some(6)(s"${make.any(Seq("round", "bround"))}(${make.number}, ${make.any(-5 to 8)})")
    make.check(Project, s"SELECT id, ${calls.mkString(", ")} FROM ${make.table}")
  }
}
