package dev.warpfold.spark

import scala.util.Random

import org.apache.spark.sql.functions.{col, count}
import org.junit.jupiter.api._
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class JoinTest extends ScanSuite {
  private val Threshold = "spark.sql.autoBroadcastJoinThreshold"
  private val Hints = Seq("MERGE(r)", "BROADCAST(r)", "BROADCAST(l)", "SHUFFLE_HASH(l)")
  private val Kinds = Seq("INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI")

  @BeforeAll
  def makeTables(): Unit = {
    store(
      "l",
      "SELECT * FROM VALUES (1, 1, 10), (2, 1, 30), (3, 2, 20), (4, NULL, 40), (5, 7, NULL) t(id, k, a)")
    store("r", "SELECT * FROM VALUES (1, 20), (1, 20), (2, 5), (NULL, 1), (9, 9) t(k, b)")
    store("flat", s"SELECT id, k, many, ${Samples.Ordered.mkString(", ")} FROM samples")
  }

  private def joined(query: String): Run = {
    val run = runs(Join, query, 0)
    assertEquals(Nil, run.leftToSpark, run.plan.toString)
    assertEquals(0L, run.metric(Join, "sparkRows"), query)
    run
  }

  private def ids(query: String) = rowsOf(compare(query)).mkString(" ")

  @TestFactory
  @Tag("short")
  def eachKindInEachWay(): Array[DynamicTest] = each(Kinds) { kind =>
    for (hint <- Hints; more <- Seq("", "AND a > b")) withConf(Adaptive -> more.isEmpty) {
      val run = joined(s"SELECT /*+ $hint */ * FROM l $kind JOIN r ON l.k = r.k $more")
      assertFalse(run.names.contains("Sort"), run.plan.toString)
      if (kind == "FULL" && more.isEmpty) assertEquals(9, run.outcome.get.size)
    }
  }

  @Test
  @Tag("short")
  def notInWithNulls(): Unit = withAndWithoutAdaptive {
    def notIn(where: String) = s"SELECT id FROM l WHERE k NOT IN (SELECT k FROM r WHERE $where)"
    assertEquals("", ids(notIn("true")))
    assertEquals(List("5"), rowsOf(joined(notIn("k IS NOT NULL"))))
    assertEquals("1 2 3 4 5", ids(notIn("b > 99")))
    assertEquals("4 5", ids("SELECT id FROM l LEFT ANTI JOIN r USING (k)"))
  }

  @Test
  def emptySidesAndNoColumns(): Unit = withConf(Adaptive -> false) {
    for (hint <- Hints; (left, right) <- Seq(("true", "b > 99"), ("a > 99", "true"));
      kind <- Seq("LEFT", "FULL")) {
      joined(
        s"SELECT /*+ $hint */ id, b FROM (SELECT * FROM l WHERE $left) l $kind JOIN (SELECT * FROM r WHERE $right) r USING (k)")
    }
    Hints.foreach(hint => joined(s"SELECT /*+ $hint */ count(*) FROM l JOIN r USING (k)"))
    assertEquals("25 500", ids("SELECT count(*), sum(a) FROM l, r"))
  }

  @Test
  def existence(): Unit = for (threshold <- Seq(-1, 1 << 20)) withConf(Threshold -> threshold) {
    val run =
      joined("SELECT id FROM l WHERE a = 40 OR EXISTS (SELECT 1 FROM r WHERE l.k = r.k AND a > b)")
    assertTrue(run.plan.toString.contains("ExistenceJoin"))
  }

  @TestFactory
  @Tag("long")
  def seededJoinsOnEachType(): Array[DynamicTest] = each(Samples.Ordered) { column =>
    val random = new Random(column.hashCode)
    def anyOf[T](items: Seq[T]) = items(random.nextInt(items.size))
    for (_ <- 1 to 2)
      withConf(Adaptive -> random.nextBoolean(), BatchRows -> anyOf(Seq(50, 4096))) {
        val keys =
          s"l.$column ${anyOf(Seq("=", "<=>"))} r.$column AND l.id % 40 = bigint(r.id) % 40"
        val more = anyOf(Seq("", "AND l.day < r.day", "AND (l.word != r.word OR r.d25 > 0)"))
        joined(
          s"SELECT /*+ ${anyOf(Hints)} */ * FROM flat l ${anyOf(Kinds)} JOIN flat r ON $keys $more")
      }
  }

  @Test
  def aBroadcastTableIsBuiltOnce(): Unit = {
    val run = joined("SELECT /*+ BROADCAST(r) */ id, b FROM flat JOIN r USING (k)")
    assertEquals(
      (2L, 1L),
      (
        run.metric(Join, "cpuTasks") + run.metric(Join, "gpuTasks"),
        run.metric(Join, "tablesBuilt")))
  }

  @Test
  def sortsRemainOnlyForThoseWhoCountOnThem(): Unit = withConf(Threshold -> -1) {
    val chain = "FROM flat a JOIN flat b ON a.id = b.id JOIN flat c ON a.id = c.id"
    assertFalse(joined(s"SELECT a.k, b.word, c.day $chain").names.contains("Sort"))
    withConf("spark.sql.execution.replaceHashWithSortAgg" -> true) {
      val counts =
        joined("SELECT a.many, count(b.word) FROM flat a JOIN flat b USING (many) GROUP BY 1")
      assertFalse(counts.names.contains("Sort"), counts.plan.toString)
    }
    withConf("spark.warpfold.window.enabled" -> false) {
      compare(
        "SELECT a.many, count(*) OVER (PARTITION BY a.many) FROM flat a JOIN flat b USING (many)")
    }
    val sorted = spark.sql("SELECT a.many FROM flat a JOIN flat b USING (many) SORT BY a.many")
    val parts = sorted.rdd.map(_.getLong(0)).glom().collect()
    assertTrue(parts.forall(part => part.sameElements(part.sorted)) && parts.exists(_.nonEmpty))
  }

  @Test
  @Tag("short")
  def adaptiveExecutionSwitchesAndSplits(): Unit = withConf(Threshold -> -1) {
    withConf("spark.sql.adaptive.autoBroadcastJoinThreshold" -> "1m") {
      val plan = joined("SELECT a.id, b.word FROM flat a JOIN flat b USING (many)").plan.toString
      assertTrue(plan.contains("broadcast Build"), plan)
    }
    store("skewed", "SELECT if(id % 4 = 0, id, 1) k, xxhash64(id) h FROM range(0, 8000, 1, 4)")
    withConf(
      "spark.sql.files.maxPartitionBytes" -> "30k",
      "spark.sql.adaptive.advisoryPartitionSizeInBytes" -> "1k",
      "spark.sql.adaptive.skewJoin.skewedPartitionFactor" -> 2,
      "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes" -> "1k"
    ) {
      val plan = joined("SELECT h, b FROM skewed LEFT JOIN r USING (k)").plan.toString
      assertTrue(plan.contains("skew=true") && plan.contains("skewed"), plan)
    }
  }

  @Test
  @Tag("short")
  def partitionsArePrunedByTheJoinsOwnBroadcast(): Unit = withAndWithoutAdaptive {
    val path = folder.resolve("by-k").toString
    spark.table("flat").select("id", "k").write.mode("overwrite").partitionBy("k").parquet(path)
    val run = compare(
      s"SELECT /*+ BROADCAST(r) */ sum(id) FROM parquet.`$path` JOIN r USING (k) WHERE b = 5")
    assertTrue(run.names.contains(Join) && run.names.contains("ReusedExchange"), run.plan.toString)
    val read = run.operators.flatMap(_.metrics.get("numPartitions")).map(_.value)
    assertTrue(read.contains(1L), run.plan.toString)
  }

  @Test
  def errorsAreSparksOwn(): Unit = inBothModes {
    for (hint <- Hints.take(2)) {
      compare(s"SELECT /*+ $hint */ id FROM l JOIN r ON 20 div (a - 30) = b")
      withConf(Adaptive -> false) {
        compare(
          s"SELECT /*+ $hint */ id FROM l LEFT ANTI JOIN (SELECT * FROM r WHERE b > 99) r ON 20 div (a - 30) = b")
      }
      runs(Join, s"SELECT /*+ $hint */ id, 1 / (b - 5) FROM l JOIN r USING (k)")
      assertTrue(
        compare(
          s"SELECT /*+ $hint */ * FROM (SELECT k, 1 / (k - 7) x FROM l) JOIN r USING (k)").names.nonEmpty)
    }
  }

  @Test
  def aLimitStopsBeforeAnError(): Unit = withConf(Ansi -> true) {
    val x =
      "(SELECT k, 1 / (id - 1495) z FROM (SELECT /*+ REPARTITION(2, k) */ * FROM flat WHERE k > 0)) x"
    val first = s"SELECT /*+ SHUFFLE_HASH(y) */ z FROM $x JOIN flat y USING (k) LIMIT 1"
    assertTrue(compare(s"SELECT count(*) FROM ($first) WHERE z != 7").outcome.isSuccess)
  }

  @Test
  def anObservedSideIsReadOnce(): Unit = {
    val sides = Seq("flat", "r").map(name => spark.table(name).repartition(2, col("k")))
    val frame =
      sides.head.select("k", "word").observe("seen", count("*")).join(sides.last, Seq("k"), "full")
    frame.collect()
    assertEquals(Samples.Rows.toLong, frame.queryExecution.observedMetrics("seen").getLong(0))
  }

  @Test
  @Tag("short")
  def aUnionOfJoinsIsGroupedByTheirKey(): Unit = withConf(Threshold -> -1) {
    val both = Seq("l", "r").map(other => s"SELECT k FROM flat JOIN $other USING (k)")
    withAndWithoutAdaptive(
      runs(Join, s"SELECT k, count(*) FROM (${both.mkString(" UNION ALL ")}) GROUP BY k"))
  }

  @Test
  def whatStaysWithSpark(): Unit = withConf(Ansi -> true) {
    def stay(query: String, reason: String) = assertEquals(List(reason), compare(query).reasons)
    stay(
      "SELECT id FROM l JOIN r ON l.k = r.k AND a / b > 1",
      "the join's condition could raise an error")
    stay("SELECT list FROM samples JOIN r USING (k)", "a join of nested values is not supported")
    stay(
      "SELECT id, b FROM sample_rows JOIN r USING (k)",
      "making columns of the rows would cost more than joining them")
    withConf("spark.warpfold.join.enabled" -> false) {
      stay("SELECT id FROM l JOIN r USING (k)", "spark.warpfold.join.enabled is false")
    }
  }

  @Test
  def aSideThatSparkNeverStartsRaisesNothing(): Unit = withConf(Ansi -> true) {
    val failing = "(SELECT k, 1 / min(id * 0) x FROM flat GROUP BY k) g"
    for (kind <- Seq("LEFT", "INNER"); (least, fails) <- Seq((99, false), (0, true))) {
      val on = s"CASE WHEN a > $least THEN l.k END = g.k"
      val run = runs(Join, s"SELECT /*+ MERGE(g) */ id, x FROM l $kind JOIN $failing ON $on")
      assertEquals(fails, run.outcome.isFailure)
    }
    // A hash join builds its table whatever the other side has.
    val built = s"SELECT /*+ SHUFFLE_HASH(g) */ * FROM r JOIN $failing USING (k) WHERE b > 99"
    assertTrue(withConf(Adaptive -> false)(compare(built)).outcome.isFailure)
  }

  @Test
  def aLimitGetsTheRowsOfAHashJoinInSparksOrder(): Unit = withConf(Ansi -> true) {
    store("h", "SELECT if(id < 99, 1, 2) k FROM range(0, 100, 1, 1)")
    val query = "SELECT /*+ SHUFFLE_HASH(h) */ 1 / (b - 5) FROM h JOIN r USING (k) LIMIT 1"
    assertTrue(compare(query).reasons.exists(_.startsWith("the order of its rows decides")))
  }

  @Test
  def anEmptyTableKeepsNoneOfItsProbes(): Unit = {
    store("tall", "SELECT id, id * 2 v, id * 3 w FROM range(0, 2000000, 1, 2)")
    def peak(least: Int) = withConf(BatchRows -> 10000) {
      val on = s"id = CASE WHEN b > $least THEN k END"
      runs(Join, s"SELECT /*+ BROADCAST(r) */ sum(id + v + w) FROM tall JOIN r ON $on")
        .metric(Join, "peakMemory")
    }
    withConf(Adaptive -> false)(assertTrue(peak(99) <= peak(0) * 3 / 2))
  }
}
