package dev.warpfold.spark

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path}

import io.trino.tpch._
import org.apache.spark.sql.{DataFrame, Row, SparkSession}
import org.apache.spark.sql.types._

/** TPC-H's tables as Parquet, and its queries. */
object Tpch {
  private lazy val distributions = Distributions.getDefaultDistributions

  /** The standard 300 MB of text for comments take longer to make than a small table does. */
  private lazy val text = new TextPool(4 << 20, distributions)

  private val Tables =
    Seq("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")

  def tablesOf(query: Int): Seq[String] =
    Tables.filter(table => s"\\b$table\\b".r.findFirstIn(source(query)).nonEmpty)

  /** Makes a view of a table, and first its files if the folder lacks them. */
  def register(
      spark: SparkSession,
      folder: Path,
      table: String,
      scale: Double,
      parts: Int): Unit = {
    val path = folder.resolve(table)
    if (!Files.exists(path.resolve("_SUCCESS"))) {
      val files = if (table == "nation" || table == "region") 1 else parts
      generate(spark, table, scale, files).write.mode("overwrite").parquet(path.toString)
    }
    spark.read.parquet(path.toString).createOrReplaceTempView(table)
  }

  /** The generator's text, in Spark's dialect. */
  def query(number: Int): String =
    source(number)
      .replaceAll("decimal '([0-9.]+)'", "$1")
      .replaceAll("(?s)CREATE OR REPLACE VIEW revenue AS(.*?);", "WITH revenue AS ($1)")
      .replace(";", "")

  private def source(number: Int) = {
    val in = classOf[TpchEntity].getResourceAsStream(s"/io/trino/tpch/queries/q$number.sql")
    try new String(in.readAllBytes(), UTF_8).replaceAll("--.*", "")
    finally in.close()
  }

  /** No query reads a line's comment. */
  private def columnsOf(table: String): Seq[TpchColumn[TpchEntity]] =
    TpchTable
      .getTable(table)
      .getColumns
      .toArray
      .toList
      .map(_.asInstanceOf[TpchColumn[TpchEntity]])
      .filter(_.getColumnName != "l_comment")

  private def generate(spark: SparkSession, table: String, scale: Double, parts: Int): DataFrame = {
    val rows = spark.sparkContext.parallelize(1 to parts, parts).flatMap { part =>
      val columns = columnsOf(table).toArray
      val all = entities(table, scale, part, parts).iterator
      Iterator.continually(all).takeWhile(_.hasNext).map { _ =>
        val entity = all.next()
        Row.fromSeq(columns.map(valueOf(_, entity)).toList)
      }
    }
    val fields = columnsOf(table).map(c => StructField(c.getColumnName, typeOf(c), false))
    spark.createDataFrame(rows, StructType(fields))
  }

  private def entities(
      table: String,
      scale: Double,
      part: Int,
      parts: Int): java.lang.Iterable[_ <: TpchEntity] = table match {
    case "customer" => new CustomerGenerator(scale, part, parts, distributions, text)
    case "lineitem" => new LineItemGenerator(scale, part, parts, distributions, text)
    case "nation" => new NationGenerator(distributions, text)
    case "orders" => new OrderGenerator(scale, part, parts, distributions, text)
    case "part" => new PartGenerator(scale, part, parts, distributions, text)
    case "partsupp" => new PartSupplierGenerator(scale, part, parts, text)
    case "region" => new RegionGenerator(distributions, text)
    case _ => new SupplierGenerator(scale, part, parts, distributions, text)
  }

  private def typeOf(column: TpchColumn[TpchEntity]): DataType = column.getType.getBase match {
    case TpchColumnType.Base.IDENTIFIER => LongType
    case TpchColumnType.Base.INTEGER => IntegerType
    case TpchColumnType.Base.DATE => DateType
    case TpchColumnType.Base.DOUBLE => DecimalType(12, 2)
    case TpchColumnType.Base.VARCHAR => StringType
  }

  private def valueOf(column: TpchColumn[TpchEntity], entity: TpchEntity): Any =
    column.getType.getBase match {
      case TpchColumnType.Base.IDENTIFIER => column.getIdentifier(entity)
      case TpchColumnType.Base.INTEGER => column.getInteger(entity)
      case TpchColumnType.Base.DATE => java.time.LocalDate.ofEpochDay(column.getDate(entity).toLong)
      case TpchColumnType.Base.DOUBLE => Decimal(Math.round(column.getDouble(entity) * 100), 12, 2)
      case TpchColumnType.Base.VARCHAR => column.getString(entity)
    }
}
