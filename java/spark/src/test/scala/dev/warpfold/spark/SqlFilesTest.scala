package dev.warpfold.spark

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{FileSystems, Files, Path, Paths}

import scala.util.Try

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.expressions.aggregate.Mode
import org.apache.spark.sql.catalyst.plans.logical.{Command, ParsedStatement}
import org.junit.jupiter.api.{DynamicTest, Tag, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** Runs each query of some of Spark's own test files, from its tests jar, with the plugin and without. */
@Tag("sql-tests")
class SqlFilesTest extends SparkSuite {
  private val Chosen =
    ("(subquery/.*|(postgreSQL/)?(.*aggregate.*|group.*|window.*|.*having|count|" +
      "percentiles|mode|pivot|select_distinct.*|.*subquery.*|.*join.*))\\.sql").r

  /** Those of expressions and casts that keep their rows in Parquet tables. */
  private val OfExpressions =
    ("decimalArithmeticOperations|null-handling|order-by-nulls-ordering|postgreSQL/(boolean|case|" +
      "date|float4|float8|int2|int4|int8|strings|text|timestamp)").r

  private lazy val jar =
    FileSystems.newFileSystem(Paths.get(sys.props("warpfold.test.sqlTests")), null: ClassLoader)
  private lazy val inputs = jar.getPath("sql-tests", "inputs")

  private def names =
    Files.walk(inputs).toArray.map(_.toString.stripPrefix(s"$inputs/")).sorted.toList

  private var session = super.spark
  override protected def spark: SparkSession = session

  @TestFactory
  def eachFile(): Array[DynamicTest] = {
    val chosen = names.filter(Chosen.pattern.matcher(_).matches).filterNot(_.startsWith("udf"))
    var (compared, native) = (0, 0)
    each(chosen) { name =>
      val runs = compareFile(name)
      compared += runs.size
      native += runs.count(identity)
    } ++ each(Seq("most queries ran in warpfold")) { _ =>
      println(
        s"${chosen.length} files, $compared queries compared, $native with warpfold's operators")
      assertTrue(native > compared / 2, s"$native of $compared")
    }
  }

  @TestFactory
  def eachFileOfExpressions(): Array[DynamicTest] =
    each(names.filter(name => OfExpressions.pattern.matcher(name.stripSuffix(".sql")).matches)) {
      name =>
        val runs = compareFile(name, _.contains("Parquet"))
        println(
          s"$name: ${runs.size} queries of Parquet compared, ${runs.count(identity)} in warpfold")
        assertTrue(runs.contains(true), name)
    }

  /** For each query whose physical plan is wanted, whether an operator was warpfold's. */
  private def compareFile(name: String, isWanted: String => Boolean = _ => true): Seq[Boolean] = {
    session = super.spark.newSession()
    val database = name.replaceAll("\\W", "_")
    Seq(s"CREATE DATABASE $database", s"USE $database", s"SET $Force=true").foreach(spark.sql(_))
    makeTables()
    var failures = Vector.empty[AssertionError]
    val runs = statements(inputs.resolve(name)).flatMap { sql =>
      if (isQuery(sql, isWanted)) {
        try Some(compare(sql).names.exists(_.startsWith("Warpfold")))
        catch {
          case failure: AssertionError =>
            failures :+= failure
            None
        }
      } else {
        // The files have statements that are meant to fail.
        Try(spark.sql(sql))
        None
      }
    }
    spark.sql(s"DROP DATABASE $database CASCADE")
    assertEquals("", failures.map(_.getMessage).mkString("\n\n"))
    runs
  }

  /** One that Spark can plan, and that SQL gives one answer. */
  private def isQuery(sql: String, isWanted: String => Boolean): Boolean = Try {
    val parsed = spark.sessionState.sqlParser.parsePlan(sql)
    !parsed.exists(p => p.isInstanceOf[Command] || p.isInstanceOf[ParsedStatement]) &&
    withConf("spark.warpfold.enabled" -> false) {
      val execution = spark.sql(sql).queryExecution
      isWanted(execution.executedPlan.toString) && execution.analyzed.deterministic &&
      !execution.analyzed.exists(_.expressions.exists(_.exists(leavesTiesOpen)))
    }
  }.getOrElse(false)

  /** Unless `mode` is given an order, Spark takes whichever tied value its hash table has first. */
  private def leavesTiesOpen(expression: Expression): Boolean = expression match {
    case mode: Mode => !mode.productIterator.exists(_.isInstanceOf[Some[_]])
    case _ => false
  }

  private def statements(file: Path): Seq[String] = {
    val lines = new String(Files.readAllBytes(file), UTF_8).split('\n').toList
    def directives(word: String) =
      lines.filter(_.startsWith(s"--$word ")).map(_.drop(word.length + 3).trim)
    val code = lines.filterNot(_.trim.startsWith("--")).mkString("\n")
    directives("SET").flatMap(_.split(',')).map("SET " + _) ++
      directives("IMPORT").flatMap(name => statements(inputs.resolve(name))) ++
      code.split("(?m);\\s*(--.*)?$").map(_.trim).filter(_.nonEmpty)
  }

  /** Those that Spark's own runner gives every file. */
  private def makeTables(): Unit = {
    spark.sql(
      "CREATE TEMP VIEW testdata AS SELECT int(id) key, string(id) value FROM range(1, 101)")
    val numbers = "unique1 unique2 two four ten twenty hundred thousand twothousand fivethous " +
      "tenthous odd even"
    val thousands = (numbers.split(' ').map(_ + " INT") ++
      Seq("stringu1", "stringu2", "string4").map(_ + " STRING")).mkString(", ")
    for ((view, data, schema) <- Seq(
        ("aggtest", "agg", "a INT, b FLOAT"),
        ("onek", "onek", thousands),
        ("tenk1", "tenk", thousands))) {
      val copy = folder.resolve(s"$data.csv")
      if (!Files.exists(copy)) Files.copy(jar.getPath(s"test-data/postgresql/$data.data"), copy)
      spark.read.schema(schema).option("sep", "\t").csv(copy.toString).createTempView(view)
    }
  }
}
