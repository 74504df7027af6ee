package dev.warpfold.spark

import org.junit.jupiter.api.{BeforeAll, DynamicTest, Tag, Test, TestFactory, TestInstance}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.Samples._
import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.shim.Shim

/** Expressions in the native plan of a scan. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ExpressionTest extends ScanSuite {
  private val Zone = "spark.sql.session.timeZone"

  @BeforeAll
  def makeEdges(): Unit = store(
    "edges",
    s"""SELECT CAST('3${"0" * 27}.0000000185' AS DECIMAL(38, 10)) long_fraction,
      |  CAST('1.000000000000000004' AS DECIMAL(38, 18)) near_one, 3${"0" * 19}BD huge,
      |  ${Long.MinValue}L least, -1L minus_one, 3D three, -0D zero, double('NaN') nan,
      |  timestamp_seconds(1668945600) november, 27 factor""".stripMargin
  )

  private def of(functions: String*)(columns: Seq[String]) =
    for (function <- functions; column <- columns) yield function.replace("?", column)

  private val Short = Numbers.filter(_ != "d38")

  /** None of these raises an error in either mode. */
  private val Families = Map(
    "arithmetic" -> (of("? + 1000", "3L - ?", "? * 7L", "? / 7", "? % 7", "? * d7 * 2")(
      Short.filter(_ != "i32")) ++ of("? div 7", "pmod(?, -7)")(Integers) ++
      Seq("d38 + d25", "d38 / 3.3", "d25 * d7 / 7.001", "d15 div 0.7", "pmod(f64, 0.3D)")),
    "attempts" -> of(
      "try_add(?, ?)",
      "try_subtract(?, 9)",
      "try_multiply(?, ?)",
      "try_divide(?, k)")(Numbers),
    "signs and roots" -> (of("-?", "abs(?)")(Short.filter(_ != "i8")) ++ of("sqrt(?)")(Numbers) ++
      of("floor(?)", "ceil(?)", "round(?, 1)", "bround(?, 0)")(Numbers.filter(_ != "odd"))),
    "bits" -> of(
      "? & i8",
      "? | 5",
      "? ^ i64",
      "~?",
      "shiftleft(?, k * 9)",
      "shiftright(?, i8)",
      "shiftrightunsigned(?, i8)",
      "bit_count(?)")(Integers),
    "comparisons" -> (of("? < 7", "? >= f32", "? = d7", "? <=> odd", "isnan(?)")(Numbers) ++
      Seq("word > text", "bytes <= X'00'", "day < at", "flag <=> (k > 2)", "list IS NULL") ++
      Seq("k IN (1, NULL)", "odd IN (0, double('NaN'))", "word IN ('a', text, 'thé')") ++
      Seq(s"many IN (${(1 to 300).mkString(", ")}, NULL)", "flag AND k > 2", "NOT flag OR k > 2")),
    "choices" -> (of("if(flag, ?, NULL)", "CASE k WHEN 1 THEN ? WHEN 2 THEN ? END")(Ordered) ++
      of("coalesce(?, d7, 3)", "least(?, f32)", "greatest(?, i8, k)", "nullif(?, 7)")(Short)),
    "casts" -> (Seq(
      "BOOLEAN",
      "TINYINT",
      "INT",
      "BIGINT",
      "FLOAT",
      "DOUBLE",
      "DECIMAL(9, 1)",
      "DECIMAL(30, 9)")
      .flatMap(to => of(s"try_cast(? AS $to)")(Numbers :+ "flag")) ++
      Seq(
        "date(at)",
        "timestamp(day)",
        "CAST(at AS TIMESTAMP_NTZ)",
        "bigint(at)",
        "timestamp(i32 * 1L)",
        "binary(word)")),
    "strings" -> (of(
      "? LIKE '%a_'",
      "? LIKE 'th%'",
      "? LIKE '%a%e%'",
      "contains(?, 'é')",
      "endswith(?, word)",
      "length(?)",
      "substring(?, k - 3, 2)",
      "substr(?, 2)",
      "concat(?, '-', word)",
      "trim(concat(' ', ?, ' '))",
      "ltrim('ta', ?)",
      "rtrim(word, ?)"
    )(Seq("word", "text")) ++
      Seq("length(bytes)", "substring(bytes, 2)", "concat(bytes, bytes)")),
    "dates" -> (of(
      "year(?)",
      "quarter(?)",
      "month(?)",
      "weekofyear(?)",
      "day(?)",
      "dayofyear(?)",
      "dayofweek(?)",
      "weekday(?)",
      "hour(?)",
      "minute(?)",
      "second(?)",
      "date_add(?, i16)",
      "date_sub(?, k)",
      "datediff(?, DATE'1999-01-01')",
      "trunc(?, 'MM')",
      "trunc(?, 'week')",
      "date_trunc('hour', ?)",
      "date_trunc('DD', ?)"
    )(Seq("day", "at")) ++
      Seq("timestamp_seconds(i32)", "unix_seconds(at)", "unix_date(day)", "unix_micros(at)")),
    "intervals" -> (of(
      "at + ?",
      "at - ?",
      "CAST(at AS TIMESTAMP_NTZ) + ?",
      "? * k",
      "? * f32",
      "? / (d7 * d7 + 1)",
      "-? + INTERVAL 3 DAYS",
      "abs(? - INTERVAL 7 MINUTES)",
      "extract(DAY FROM ?)",
      "extract(HOUR FROM ?)",
      "extract(MINUTE FROM ?)"
    )(Seq("(at - TIMESTAMP'1970-04-26 01:30:00')", "(INTERVAL '1 12:00:01' DAY TO SECOND * i8)")) ++
      Seq(
        "day - DATE'1970-03-01'",
        "if(flag, INTERVAL 1 YEAR, INTERVAL 2 YEARS) - INTERVAL 5 MONTHS")),
    "hashes and structs" -> (of("hash(?)", "xxhash64(?, k)")(Ordered) ++
      Seq("named_struct('a', k, 'b', day)", "pair.n + 1", "pair"))
  )

  @Test
  def aBloomFilterFromAJoinIsTestedInTheScan(): Unit = withConf(
    Force -> true,
    Adaptive -> false,
    "spark.sql.autoBroadcastJoinThreshold" -> -1,
    "spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold" -> 0) {
    for (few <- Seq("b.k = 2", "b.k = 99")) {
      val run =
        compare(s"SELECT a.id, b.id FROM samples a JOIN samples b ON a.many = b.many WHERE $few")
      val tested = run.operators.filter(_.simpleString(99).contains("might_contain"))
      assertEquals(List(Filter), tested.map(_.nodeName).toList, run.plan.toString)
      assertTrue(tested.head.metrics("numOutputRows").value < Rows / 2)
      assertEquals(0L, run.metric(Scan, "sparkSplits"))
    }
  }

  @TestFactory
  @Tag("long")
  def eachFunctionOnEachType(): Array[DynamicTest] = each(Families.keys.toList) { family =>
    withConf(Zone -> "America/Los_Angeles")(inBothModes {
      for (values <- Families(family).grouped(90)) {
        assertTrue(native(s"SELECT id, ${values.mkString(", ")} FROM samples").outcome.isSuccess)
      }
    })
  }

  /** What each gives in ANSI mode and in legacy mode, with Spark 4.3. */
  private val Answers = Seq(
    ("long_fraction * factor", s"81${"0" * 27}.000000", s"81${"0" * 27}.000000"),
    ("near_one + near_one", "2.00000000000000001", "2.00000000000000001"),
    ("huge * huge", "[NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION]", "null"),
    ("try_multiply(huge, huge)", "null", "null"),
    ("least div minus_one", "[ARITHMETIC_OVERFLOW]", s"${Long.MinValue}"),
    ("-least", "[ARITHMETIC_OVERFLOW]", s"${Long.MinValue}"),
    ("abs(least)", "[ARITHMETIC_OVERFLOW]", s"${Long.MinValue}"),
    ("least % minus_one", "0", "0"),
    ("least + minus_one", "[ARITHMETIC_OVERFLOW]", s"${Long.MaxValue}"),
    ("int(least + 5)", "[CAST_OVERFLOW]", "5"),
    ("three % zero", "[REMAINDER_BY_ZERO]", "null"),
    ("three / zero", "[DIVIDE_BY_ZERO]", "null"),
    ("if(least > 0, least - 1, 0), zero = 0 OR three / zero > 1", "0 true", "0 true"),
    ("zero = 0, -nan = nan, nan > double('inf')", "true true true", "true true true"),
    ("unix_seconds(date_trunc('month', november))", "1667286000", "1667286000"),
    // Spark computes a value that occurs twice before it looks at what guards it.
    (
      "zero <> 0 AND three / zero > 1, zero <> 0 AND three / zero < 9",
      "[DIVIDE_BY_ZERO]",
      "false false")
  )

  @TestFactory
  @Tag("short")
  def edges(): Array[DynamicTest] = each(Answers) { case (values, inAnsi, inLegacy) =>
    for ((isAnsi, answer) <- Seq(true -> inAnsi, false -> inLegacy)) {
      val run = withConf(Ansi -> isAnsi, Zone -> "America/Los_Angeles")(
        forced(s"SELECT $values FROM edges"))
      if (Shim.sparkRelease == "4.3") {
        assertEquals(answer, run.errorClass.getOrElse(rowsOf(run).mkString))
        assertFalse(run.plan.toString.contains("in Spark's code"), run.plan.toString)
      }
    }
  }

  @Test
  @Tag("short")
  def aDecimalKeepsItsScaleIfAsked(): Unit =
    withConf("spark.sql.decimalOperations.allowPrecisionLoss" -> false, Ansi -> false) {
      assertEquals(
        List("2.000000000000000008"),
        rowsOf(native("SELECT near_one + near_one FROM edges")))
      native("SELECT d38 * d25, d38 / d7, d25 / d38, d38 - d15 FROM samples")
    }

  @TestFactory
  @Tag("long")
  def filters(): Array[DynamicTest] = each(
    Seq(
      "odd > 5",
      "odd = 0",
      "word LIKE '%!%' ESCAPE '!' OR word LIKE 't!_a' ESCAPE '!' OR text LIKE '_a%'",
      "day BETWEEN '1970-01-05' AND '1970-03-01' AND d7 < 0.5 AND word <> 'a'",
      "k <> 0 AND i32 / k > 0",
      "k <> 0 AND i32 / k > 0 AND i32 / k < 99999999",
      "i32 / k > 0 AND word = 'none'"
    ))(where => inBothModes(forced(s"SELECT id FROM samples WHERE $where")))

  @Test
  @Tag("long")
  def aWrongEscapeIsSparksToRefuse(): Unit = {
    val run = forced("SELECT id FROM samples WHERE word LIKE 'a!bc' ESCAPE '!'")
    assertEquals(Some("[INVALID_FORMAT.ESC_IN_THE_MIDDLE]"), run.errorClass)
  }

  @TestFactory
  @Tag("long")
  def whatSparkComputesInAnotherWayStaysWithIt(): Array[DynamicTest] = each(
    Seq(
      "-d38" -> "this use of unaryminus, on DECIMAL(38,6), is not supported",
      "d38 % 0.00000001" -> "this use of remainder",
      "pow(f64, 2)" -> "the function pow is not supported",
      "string(f64)" -> "a cast from DOUBLE to STRING is not supported"
    )) { case (value, reason) =>
    val plan = forced(s"SELECT $value FROM samples").plan.toString
    assertTrue(plan.contains(s"in Spark's code because $reason"), plan)
  }
}
