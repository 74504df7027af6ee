package dev.warpfold.spark

import org.junit.jupiter.api.Test

import dev.warpfold.spark.SparkSuite._

/** Values and plans that the samples do not have. */
class EdgeCaseTest extends SparkSuite {
  private def store(view: String, query: String): Unit = {
    val path = folder.resolve(view).toString
    spark.sql(query).write.parquet(path)
    spark.read.parquet(path).createOrReplaceTempView(view)
  }

  @Test
  def interpretedExpressionsSeeNullsInsideValues(): Unit = {
    val values =
      "array(1, NULL) a, array(array(NULL, 2)) b, struct(int(NULL) n, array(3, NULL) l) s"
    store("holes", s"SELECT id / 7 d, $values FROM range(3)")
    val results = "transform(a, x -> x + 1), transform(b, y -> transform(y, x -> x + s.n)), " +
      "transform(s.l, x -> x + 1)"
    // Plain Spark 4 itself reads under these nulls when they come from its vectorised reader.
    withConf("spark.sql.parquet.enableNestedColumnVectorizedReader" -> false) {
      runs(Project, s"SELECT round(d, 2), $results FROM holes")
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
