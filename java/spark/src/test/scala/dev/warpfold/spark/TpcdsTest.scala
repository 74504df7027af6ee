package dev.warpfold.spark

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, FileSystems, Paths}

import scala.collection.mutable

import io.trino.tpcds.{Results, Session, Table}
import io.trino.tpcds.column.{Column, ColumnType}
import org.apache.spark.sql.Row
import org.apache.spark.sql.types.{StringType, StructField, StructType}
import org.junit.jupiter.api.{DynamicTest, Tag, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** The TPC-DS queries that Spark's own tests have, over generated tables. */
@Tag("tpcds")
class TpcdsTest extends SparkSuite {
  import TpcdsTest._

  private lazy val queries = FileSystems
    .newFileSystem(Paths.get(sys.props("warpfold.test.sqlTests")), null: ClassLoader)
    .getPath("tpcds")

  @TestFactory
  def everyQuery(): Array[DynamicTest] = {
    Table.getBaseTables.forEach(table => if (table != Table.DBGEN_VERSION) generate(table))
    val names = Files.list(queries).toArray.map(_.toString.stripPrefix(s"$queries/")).sorted.toList
    val (left, answered) = (mutable.Map.empty[String, List[String]], mutable.Set.empty[String])
    each(names) { name =>
      // Which of the rows that tie at the limit come is left open, so all rows are compared.
      val query = new String(Files.readAllBytes(queries.resolve(name)), UTF_8)
        .replaceAll("(?i)LIMIT 100\\s*$", "")
      val run =
        withConf("spark.sql.autoBroadcastJoinThreshold" -> "300k", Ansi -> false)(compare(query))
      left(name) = (run.leftToSpark ++ run.reasons).distinct
      if (run.outcome.get.nonEmpty) answered += name
    } ++ each(Seq("most queries are wholly native")) { _ =>
      for ((name, parts) <- left.toList.sortBy(_._1) if parts.nonEmpty)
        println(s"$name: ${parts.mkString("; ")}")
      val native = left.count(_._2.isEmpty)
      println(s"${left.size} queries, ${answered.size} with rows, $native wholly native")
      assertTrue(native > names.size / 2 && answered.size > names.size / 2)
    }
  }

  private def generate(table: Table): Unit = {
    val rows = spark.sparkContext.parallelize(1 to Parts, Parts).flatMap { part =>
      val session = Session.getDefaultSession
        .withScale(Scale)
        .withTable(table)
        .withParallelism(Parts)
        .withChunkNumber(part)
      val all = Results.constructResults(table, session).iterator
      Iterator
        .continually(all)
        .takeWhile(_.hasNext)
        .map(own => Row.fromSeq(own.next().get(0).toArray.toList))
    }
    val columns = table.getColumns.toList
    val texts = spark.createDataFrame(
      rows,
      StructType(columns.map(of => StructField(of.getName, StringType))))
    texts.createOrReplaceTempView("generated")
    store(table.getName, columns.map(typed).mkString("SELECT ", ", ", " FROM generated"))
  }
}

private object TpcdsTest {
  private val Scale = 0.02
  private val Parts = 2

  /** Spark's queries follow an earlier edition. */
  private val Names = Map("c_last_review_date_sk" -> "c_last_review_date")

  private def typed(column: Column): String = {
    val of = column.getType
    val sql = of.getBase match {
      case ColumnType.Base.INTEGER | ColumnType.Base.IDENTIFIER => "INT"
      case ColumnType.Base.DATE => "DATE"
      case ColumnType.Base.DECIMAL => s"DECIMAL(${of.getPrecision.get}, ${of.getScale.get})"
      case _ => "STRING"
    }
    s"CAST(${column.getName} AS $sql) ${Names.getOrElse(column.getName, column.getName)}"
  }
}
