package dev.warpfold.spark

import org.apache.spark.SparkConf
import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Assumptions.assumeTrue

import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.runtime.{Container, Library}
import dev.warpfold.spark.shim.{Linkage, Shim}

class PlanTest extends SparkSuite {
  private val Totals = "SELECT k, round(avg(f64), 2) mean, sum(d7) total FROM samples GROUP BY k"
  private val Ranked = s"SELECT k, round(total / 3, 1), rank() OVER (ORDER BY mean) FROM ($Totals)"

  @TestFactory
  @Tag("short")
  def dataStaysInColumnsFromParquetToTheLastOperator(): Array[DynamicTest] =
    each(Seq(true, false)) { isAdaptive =>
      val names = withConf(Adaptive -> isAdaptive)(runs(Window, Ranked)).names
      val run = names.dropWhile(!_.startsWith("Warpfold"))
      val others =
        run.filterNot(_.matches("Warpfold(Scan|Project|Aggregate|Window|Exchange)|.*Shuffle.*"))
      assertEquals(List("Scan parquet"), others.map(_.take(12)).toList, names.toString)
    }

  @Test
  def rowsBecomeColumnsInGeneratedCode(): Unit = {
    val query =
      "SELECT word, sum(i32), max(d25), count(list) FROM sample_rows WHERE flag GROUP BY word"
    val plan = runs(Aggregate, query).plan.toString
    assertTrue(plan.contains("*(1) WarpfoldRowsToColumns"), plan)
    withConf("spark.sql.codegen.wholeStage" -> false, BatchRows -> 50)(runs(Aggregate, query))
    withConf(BatchRows -> 50) {
      runs(
        Aggregate,
        "SELECT a.word, count(b.text) FROM samples a JOIN samples b USING (k) GROUP BY 1")
    }
  }

  @TestFactory
  @Tag("short")
  def eachKindOfVector(): Array[DynamicTest] = each(
    Seq(
      "spark.sql.columnVector.offheap.enabled" -> "true",
      "spark.sql.parquet.columnarReaderBatchSize" -> "37",
      "spark.sql.parquet.enableVectorizedReader" -> "false"
    )) { setting =>
    withConf(setting, ScanSwitch -> false) {
      val run = compare("SELECT *, round(f64) FROM samples", tolerance = 0)
      assertEquals(
        (true, List(s"$ScanSwitch is false")),
        (run.names.contains(Project), run.reasons))
    }
  }

  @TestFactory
  def otherSources(): Array[DynamicTest] = each(Seq("parquet", "orc")) { format =>
    val path = folder.resolve(s"partitioned-$format").toString
    val writer = spark.table("samples").write.option("parquet.enable.dictionary", "false")
    writer.partitionBy("flag").format(format).save(path)
    spark.read.format(format).load(path).createOrReplaceTempView("partitioned")
    runs(Project, "SELECT *, round(f64) FROM partitioned", tolerance = 0)
  }

  @Test
  def cachedTablesOnEitherSide(): Unit = {
    spark.sql(s"CACHE TABLE totals AS $Totals")
    try runs(Aggregate, "SELECT k % 2, sum(mean) FROM totals GROUP BY 1")
    finally spark.catalog.dropTempView("totals")
  }

  private def withSparksJoin(query: String) = withConf("spark.warpfold.join.enabled" -> false) {
    val run = compare(query)
    assertEquals(List("spark.warpfold.join.enabled is false"), run.reasons)
    assertTrue(run.names.contains(Aggregate))
    run
  }

  @Test
  def theOrderOfASortAggregateIsKeptForThoseWhoCountOnIt(): Unit =
    withConf("spark.sql.autoBroadcastJoinThreshold" -> -1, Adaptive -> false) {
      val words = "(SELECT many, max(word) word FROM samples GROUP BY many)"
      val run = withSparksJoin(s"SELECT id, w.word FROM $words w JOIN samples USING (many)")
      assertTrue(run.names.contains("SortMergeJoin"))
    }

  /** The join has one side from each kind of exchange, and no other between. */
  @TestFactory
  @Tag("short")
  def rowsGoWhereSparkWouldSendThem(): Array[DynamicTest] =
    each(Seq("i32, i64", "day, d7, at", "k, text, i8")) { keys =>
      withConf(
        "spark.sql.autoBroadcastJoinThreshold" -> -1,
        Adaptive -> false,
        "spark.sql.shuffle.partitions" -> 7) {
        val counts = s"(SELECT $keys, count(*) n FROM samples GROUP BY $keys)"
        val run = withSparksJoin(s"SELECT id, n FROM $counts LEFT JOIN samples USING ($keys)")
        assertEquals(Seq("WarpfoldExchange", "Exchange"), run.names.filter(_.endsWith("Exchange")))
      }
    }

  @Test
  def aUnionOfAggregatesIsGroupedAgain(): Unit = {
    def counts(filter: String) = s"SELECT many, count(*) n FROM samples WHERE $filter GROUP BY many"
    val both = s"${counts("flag")} UNION ALL ${counts("k > 2")}"
    for (isAdaptive <- Seq(true, false)) withConf(Adaptive -> isAdaptive) {
      runs(Aggregate, s"SELECT many, sum(n) FROM ($both) GROUP BY many")
    }
  }

  @Test
  def eachFileHasADictionaryOfItsOwn(): Unit = {
    val path = folder.resolve("dictionaries").toString
    spark
      .range(0, 40000, 1, 4)
      .selectExpr("concat('word ', id div 5000, id % 7) word")
      .write
      .parquet(path)
    withConf("spark.sql.files.minPartitionNum" -> 1) {
      val counts = s"SELECT word, count(*) FROM parquet.`$path` GROUP BY word"
      runs(Aggregate, counts)
      withConf(ScanSwitch -> false)(assertTrue(compare(counts).names.contains(Aggregate)))
    }
  }

  @TestFactory
  def exchangesAreReused(): Array[DynamicTest] = each(Seq(true, false)) { isAdaptive =>
    withConf(Adaptive -> isAdaptive) {
      def twice(other: String) = runs(Aggregate, s"$Totals UNION ALL $other").names
      assertTrue(twice(Totals).contains("ReusedExchange"))
      assertFalse(
        twice(Totals.replace("sum(d7)", "sum(d7) FILTER (WHERE flag)")).contains("ReusedExchange"))
    }
  }

  @Test
  def explainShowsTheOperatorsBeforeTheyRun(): Unit = {
    val text = spark.sql(s"EXPLAIN $Ranked").head().getString(0)
    Seq(Aggregate, Window, Project).foreach(name => assertTrue(text.contains(name), text))
  }

  @Test
  def eachOperatorHasASwitch(): Unit = {
    def without(operator: String)(check: String => Unit) = {
      val setting = s"spark.warpfold.$operator.enabled"
      spark.sql(s"SET $setting=false")
      try check(s"$setting is false")
      finally spark.sql(s"RESET $setting")
    }
    without("aggregate")(reason => assertFalse(stays(Ranked, reason).names.contains(Aggregate)))
    without("window")(reason => assertFalse(stays(Ranked, reason).names.contains(Window)))
    without("project")(reason => assertFalse(stays(Ranked, reason).names.contains(Project)))
    without("scan")(reason => assertFalse(stays(Ranked, reason).names.contains(Scan)))
    without("filter") { reason =>
      assertFalse(stays(Totals.replace("GROUP", "WHERE flag GROUP"), reason).names.contains(Scan))
    }
    without("exchange")(_ => assertFalse(runs(Window, Ranked).names.contains("WarpfoldExchange")))
  }

  @Test
  def aBadSettingIsNamed(): Unit = withConf(BatchRows -> "lots") {
    val error = new Run(spark.sql(Totals)).outcome.failed.get
    assertTrue(
      error.getMessage.contains(s"$BatchRows is 'lots'; it must be a number"),
      error.toString)
  }

  @Test
  def aggregatesThatStayWithSpark(): Unit = {
    def grouped(call: String) = s"SELECT k, $call FROM samples GROUP BY k"
    stays(
      grouped("size(histogram_numeric(id, 2))"),
      "the function histogram_numeric is not supported")
    stays(
      grouped("approx_count_distinct(list)"),
      "approx_count_distinct of ARRAY<INT> is not supported")
    stays(
      grouped("try_avg(make_ym_interval(k))"),
      "try_avg of INTERVAL YEAR TO MONTH is not supported")
    stays(
      grouped("percentile(i8, 0.5, id)"),
      "a percentile with frequencies or in descending order is not supported")
    stays("SELECT sum(d38) FROM samples", "a total without keys may pass 38 digits")
  }

  @Test
  def withoutKeysOnlyWhatSparkIsSlowAtIsTaken(): Unit = {
    spark.table("samples").write.orc(folder.resolve("orc").toString)
    spark.read.orc(folder.resolve("orc").toString).createOrReplaceTempView("vectors")
    val reason = "without keys, making columns of the rows would cost more than aggregating them"
    val ninety = (0 until 90).map(n => s"sum(i16 + $n)").mkString(", ")
    for (calls <- Seq("sum(i32)", "sum(i16), avg(i16), count(*)", ninety, s"$ninety, sum(d15)")) {
      stays(s"SELECT $calls FROM vectors", reason)
    }
    stays("SELECT count(*) FROM samples", reason)
    stays("SELECT sum(d15) FROM sample_rows", reason)
    for (calls <- Seq("sum(d15), count(*), max(i8)", "min(word)", "median(i16)")) {
      assertEquals(2, runs(Aggregate, s"SELECT $calls FROM vectors").names.count(_ == Aggregate))
    }
  }

  @Test
  def collationsStayWithSpark(): Unit = {
    assumeTrue(Shim.sparkRelease != "3.5", "this Spark has no collations")
    val run = compare("SELECT count(*) FROM samples GROUP BY word COLLATE UTF8_LCASE")
    assertTrue(
      run.reasons.contains("the type STRING COLLATE UTF8_LCASE is not supported"),
      run.plan.toString)
  }

  @Test
  def anUntestedSparkGetsAWarning(): Unit = {
    val scalaVersion = scala.util.Properties.versionString
    assertEquals(None, Compatibility.toVersions(spark.version, scalaVersion))
    assertTrue(
      Compatibility.toVersions("4.30.0", scalaVersion).exists(_.contains("this is Spark 4.30.0")))
    assertTrue(Compatibility.toVersions(spark.version, "version 3.3.0").nonEmpty)
  }

  @Test
  def sparksSettingsBecomeTheLibrarys(): Unit = {
    val conf = new SparkConf(false)
      .set("spark.warpfold.memoryLimit", "2g")
      .set("spark.task.cpus", "2")
      .set("spark.warpfold.cacheDir", "kernels")
      .set("spark.warpfold.window.enabled", "false")
    val decided = Map("memoryLimit" -> "2147483648", "cacheDir" -> "kernels", "device" -> "3")
    def properties(gpu: String) = Library.properties(conf, Seq(gpu), isExecutor = false)
    assertEquals((decided, Map("threads" -> "2")), properties("3"))
    for (name <- Seq("GPU-8932f937-d72c-4106-c12f-20bd9faed9f6", "MIG-GPU-8932f937/1/0")) {
      assertEquals(name, properties(name)._1("device"))
    }
    conf.set("spark.warpfold.device", "1")
    assertEquals("1", properties("3")._1("device"))
  }

  private def settings(text: String) = new SparkConf(false).setAll(
    text.split(' ').toList.map(_.split('=')).map(pair => (s"spark.${pair(0)}", pair(1))))

  @TestFactory
  def theLimitIsWhatTheContainerHasOutsideTheHeap(): Array[DynamicTest] = each(
    Seq(
      "master=yarn" -> 48,
      "executor.memory=40g" -> 512,
      "executor.memory=8g executor.memoryOverheadFactor=0.5" -> 512,
      "executor.memoryOverhead=4096" -> 512,
      "memory.offHeap.size=1g" -> 48,
      "memory.offHeap.size=1g memory.offHeap.enabled=true" -> 1072
    )) { case (given, megabytes) =>
    val suggested = Library.properties(settings(given), Nil, isExecutor = true)._2
    assertEquals(megabytes.toLong << 20, suggested("cpuMemoryLimit").toLong)
  }

  @TestFactory
  def aScanNeedsRoomOutsideTheHeap(): Array[DynamicTest] = each(
    Seq(
      "master=local[4]" -> true,
      "master=local[4] warpfold.memoryLimit=48m" -> false,
      "master=yarn" -> false,
      "master=yarn executor.cores=4 memory.offHeap.size=1g memory.offHeap.enabled=true" -> true,
      "master=yarn executor.cores=4 executor.memoryOverhead=1g" -> false,
      "master=yarn executor.cores=4 executor.memoryOverhead=1g executor.resource.gpu.amount=1" -> true
    )) { case (given, hasRoom) =>
    assertEquals(hasRoom, new Container(settings(given)).hasRoomForScan)
  }

  @Test
  def aGpuThatNobodyAskedForIsTakenOnlyIfTheContainerHasRoom(): Unit = {
    def backend(text: String, gpus: String*) =
      Library.properties(settings(text), gpus, isExecutor = true)._2.get("backend")
    assertEquals(Some("cpu"), backend("executor.memory=8g"))
    assertEquals(None, backend("executor.memory=8g", "0"))
    assertEquals(None, backend("warpfold.device=1"))
    assertEquals(None, backend("executor.memoryOverhead=1g"))
  }

  @TestFactory
  def aBatchIsSizedByTheHeapOfOneTask(): Array[DynamicTest] = each(
    Seq(
      "master=local[8]" -> 2,
      "master=local[8] task.cpus=2" -> 4,
      "master=yarn" -> 16,
      "master=k8s://host executor.cores=4" -> 4,
      "master=local-cluster[1,2,1024]" -> 8
    )) { case (given, megabytes) =>
    assertEquals(megabytes << 20, new Container(settings(given)).batchBytes(1L << 30))
  }

  @Test
  @Tag("short")
  def thisSparkHasAllThatThePluginUses(): Unit = assertEquals(
    Nil,
    new Linkage(getClass.getClassLoader).missing(Compatibility.Extensions, Shim.className))
}
