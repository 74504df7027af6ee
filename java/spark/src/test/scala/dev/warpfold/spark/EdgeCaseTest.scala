package dev.warpfold.spark

import org.apache.spark.sql.functions.col
import org.apache.spark.sql.types.DecimalType
import org.junit.jupiter.api.{Tag, Test}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

/** Values and plans that the samples do not have. */
@Tag("short")
class EdgeCaseTest extends SparkSuite {
  @Test
  def interpretedExpressionsSeeNullsInsideValues(): Unit = {
    val values =
      "array(1, NULL) a, array(array(NULL, 2)) b, struct(int(NULL) n, array(3, NULL) l) s"
    store("holes", s"SELECT id / 7 d, $values FROM range(3)")
    val results = "transform(a, x -> x + 1), transform(b, y -> transform(y, x -> x + s.n)), " +
      "transform(s.l, x -> x + 1)"
    // Plain Spark 4 itself reads under these nulls when they come from its vectorised reader.
    withConf("spark.sql.parquet.enableNestedColumnVectorizedReader" -> false) {
      val rounded =
        stays(s"SELECT round(d, 2), $results FROM holes", "Spark's own scan is not vectorised")
      assertTrue(rounded.names.contains(Project))
      runs(Aggregate, "SELECT d, sum(size(filter(a, x -> x IS NULL))) FROM holes GROUP BY d")
    }
  }

  @Test
  def nullsInsideAnOrderStayFirst(): Unit = {
    store("pairs", "SELECT * FROM VALUES (1, NULL), (1, 2) t(a, b)")
    val query = "SELECT b, row_number() OVER (ORDER BY struct(a, b) NULLS LAST) FROM pairs"
    stays(query, "the order moves the nulls of a nested column")
  }

  @Test
  def aNullFilterSkipsTheArgumentOfACount(): Unit = withConf(Ansi -> true) {
    store("divisors", "SELECT * FROM VALUES (1, 0, NULL), (1, 2, 3) t(k, x, y)")
    runs(Aggregate, "SELECT k, count(10 / x) FILTER (WHERE y > 0) FROM divisors GROUP BY k")
  }

  @Test
  def anAggregateOfItsOwnKeyKeepsTheSignOfZero(): Unit = {
    store("zeros", "SELECT double('-0.0') d FROM range(2)")
    runs(Aggregate, "SELECT d, string(first(d)), string(min(d)) FROM zeros GROUP BY d")
  }

  @Test
  def literalsThatDifferInTheSignOfZeroStayApart(): Unit = {
    store("ones", "SELECT 1 k, id + 1.25D x FROM range(3)")
    val (plus, minus) = ("x * 0D", "x * double('-0.0')")
    runs(Project, s"SELECT round(x), $plus, $minus FROM ones", tolerance = 0)
    runs(Project, "SELECT round(x), array(0D), array(-0D), struct(0F), struct(-0F) FROM ones", 0)
    runs(Project, "SELECT round(atan2(0D, -x), 1), round(atan2(-0D, -x), 1) FROM ones", 0)
    runs(
      Aggregate,
      s"SELECT k, max($plus), min($minus), collect_list($minus) FROM ones GROUP BY k",
      0)
    // Spark's own window takes these two for one.
    val lags =
      "SELECT lag(x, 9, 0D) OVER w, lag(x, 9, -0D) OVER w FROM ones WINDOW w AS (ORDER BY x)"
    assertEquals("[0.0,-0.0]", spark.sql(lags).collect().head.toString)
  }

  @Test
  def decimalsWithANegativeScale(): Unit =
    withConf("spark.sql.legacy.allowNegativeScaleOfDecimal" -> true) {
      store("amounts", "SELECT 1 k, 1234600 + id n FROM range(1)")
      val hundreds = "(SELECT *, n * 1E2BD h, CAST(n AS DECIMAL(7)) d FROM amounts)"
      val frame = spark.table("amounts").select(col("n").cast(DecimalType(5, -2)).as("x"))
      frame.createOrReplaceTempView("scaled")
      val rounded = compare("SELECT bigint(round(x, -3)), string(bround(x, -3)) FROM scaled")
      assertEquals(1235000L, rounded.outcome.get.head.getLong(0))
      compare("SELECT round(x, -3), round(x, 1), round(x * 1.5D) FROM scaled")
      compare(s"SELECT round(d, -3), bround(d, -9), bigint(round(h, -5)) FROM $hundreds")
      compare(
        s"SELECT k, bigint(sum(h)), string(avg(h)), round(sum(d), -3) FROM $hundreds GROUP BY k")
      compare(s"SELECT bigint(sum(h) OVER ()), string(avg(h) OVER ()) FROM $hundreds")
    }

  @Test
  def finishedPartitionsLeaveTheirMemoryToASort(): Unit = {
    val path = folder.resolve("parts").toString
    spark.range(0, 1200000, 1, 12).selectExpr("id / 7 x", "id % 5 k").write.parquet(path)
    spark.read.parquet(path).createOrReplaceTempView("parts")
    withConf("spark.sql.files.minPartitionNum" -> 12, "spark.sql.files.maxPartitionBytes" -> "1m") {
      val rounded = "SELECT /*+ COALESCE(1) */ round(x, 2) r, k FROM parts SORT BY k"
      runs(Project, s"SELECT k, sum(r) FROM ($rounded LIMIT 2000000) GROUP BY k")
    }
  }
}
