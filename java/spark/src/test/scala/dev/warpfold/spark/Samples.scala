package dev.warpfold.spark

import java.math.{BigInteger, BigDecimal => JavaDecimal}
import java.time.{Instant, LocalDate}

import scala.util.Random

import org.apache.spark.sql.Row
import org.apache.spark.sql.types._

/** A small table with a column of each type, nulls in most, and the values that trip engines up. */
object Samples {
  val Rows = 1500

  private val Words =
    Vector("", "a", "A", "tea", "thé", "茶", "a rather longer string, of over 32 bytes")
  private val Doubles =
    Vector(0d, -0d, Double.NaN, Double.PositiveInfinity, Double.NegativeInfinity, 1.005, -2.5, 7d)

  private def decimal(digits: Int, scale: Int)(random: Random) = {
    val size = new BigInteger(128, random.self).mod(BigInteger.TEN.pow(1 + random.nextInt(digits)))
    new JavaDecimal(if (random.nextBoolean()) size else size.negate, scale)
  }

  private def anyOf[T](values: Vector[T])(random: Random) = values(random.nextInt(values.size))

  private val Columns: Seq[(String, DataType, Random => Any)] = Seq(
    ("k", IntegerType, _.nextInt(7)),
    ("many", LongType, _.nextInt(1000).toLong),
    ("flag", BooleanType, _.nextBoolean()),
    ("i8", ByteType, _.nextInt().toByte),
    ("i16", ShortType, _.nextInt().toShort),
    ("i32", IntegerType, _.nextInt()),
    ("i64", LongType, _.nextLong() >> 16),
    ("f32", FloatType, _.nextInt(80000) / 8f - 5000),
    ("f64", DoubleType, _.nextInt(2000000) / 1000d),
    ("odd", DoubleType, anyOf(Doubles)),
    ("d7", DecimalType(7, 2), decimal(7, 2)),
    ("d15", DecimalType(15, 3), decimal(15, 3)),
    ("d25", DecimalType(25, 4), decimal(25, 4)),
    ("d38", DecimalType(38, 6), decimal(31, 6)),
    ("day", DateType, random => LocalDate.ofEpochDay(random.nextInt(400) - 100L)),
    ("at", TimestampType, random => Instant.ofEpochMilli(random.nextInt().toLong)),
    ("word", StringType, anyOf(Words)),
    ("text", StringType, random => random.alphanumeric.take(random.nextInt(12)).mkString),
    ("bytes", BinaryType, random => Array.fill(random.nextInt(3))((random.nextInt(3) - 1).toByte)),
    ("list", ArrayType(IntegerType), random => List.fill(random.nextInt(3))(random.nextInt(2))),
    ("pair", StructType.fromDDL("n INT, s STRING"), r => Row(r.nextInt(2), anyOf(Words :+ null)(r)))
  )

  val Schema: StructType = StructType(
    StructField("id", IntegerType, nullable = false) +:
      Columns.map { case (name, dataType, _) => StructField(name, dataType) })

  val Integers = Seq("i8", "i16", "i32", "i64")
  val Decimals = Seq("d7", "d15", "d25", "d38")
  val Numbers: Seq[String] = Integers ++ Decimals ++ Seq("f32", "f64", "odd")
  val Ordered: Seq[String] = Numbers ++ Seq("flag", "day", "at", "word", "text", "bytes")

  /** The group `k = 6` has only nulls. */
  def rows: Seq[Row] = {
    val random = new Random(7)
    (0 until Rows).map { id =>
      val values = Columns.map { case (_, _, make) =>
        if (random.nextInt(8) == 0) null else make(random)
      }
      Row.fromSeq(
        id +: (if (values.head == 6) values.head +: values.tail.map(_ => null) else values))
    }
  }
}
