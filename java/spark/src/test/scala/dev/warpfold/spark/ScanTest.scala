package dev.warpfold.spark

import java.nio.charset.StandardCharsets.ISO_8859_1
import java.nio.file.{Files, Path, Paths}
import java.util.concurrent.atomic.LongAdder

import scala.concurrent.duration._

import org.apache.hadoop.fs.{Path => HadoopPath}
import org.apache.parquet.example.data.Group
import org.apache.parquet.example.data.simple.SimpleGroup
import org.apache.parquet.hadoop.example.ExampleParquetWriter
import org.apache.parquet.schema.MessageTypeParser
import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.junit.jupiter.api.{DynamicTest, Tag, Test, TestFactory}
import org.junit.jupiter.api.Assertions._

import dev.warpfold.spark.SparkSuite._
import dev.warpfold.spark.runtime.Container
import dev.warpfold.spark.shim.Shim

class ScanTest extends ScanSuite {
  private val Corrected = "spark.sql.parquet.datetimeRebaseModeInRead" -> "CORRECTED"

  private def pathOf(view: String) = folder.resolve(view).toString

  private def readAs(view: String, schema: String): Unit =
    spark.read.schema(schema).parquet(pathOf(view)).createOrReplaceTempView(view)

  private def filesOf(view: String): Seq[Path] = Files
    .list(folder.resolve(view))
    .toArray
    .map(file => Paths.get(file.toString))
    .filter(_.toString.endsWith(".parquet"))
    .sorted
    .toList

  private def rewrite(file: Path)(change: String => String): Unit = {
    Files.delete(file.resolveSibling(s".${file.getFileName}.crc"))
    Files.writeString(file, change(Files.readString(file, ISO_8859_1)), ISO_8859_1)
  }

  /** A file that is not Spark's. */
  private def writeForeign(view: String, fields: String)(rows: (Group => Any)*): Unit = {
    val schema = MessageTypeParser.parseMessageType(s"message m { $fields }")
    val path = new HadoopPath(s"${pathOf(view)}/part.parquet")
    val writer = ExampleParquetWriter.builder(path).withType(schema).build()
    for (fill <- rows) {
      val row = new SimpleGroup(schema)
      fill(row)
      writer.write(row)
    }
    writer.close()
  }

  /** 200,000 ascending rows in one file of many row groups and pages. */
  private def storeLong(view: String, columns: String, files: Int = 1): Unit =
    withConf("parquet.block.size" -> (256 << 10), "parquet.page.row.count.limit" -> 1000) {
      store(view, s"SELECT id, $columns FROM range(0, 200000, 1, $files)")
    }

  @Test
  @Tag("short")
  def eachTypeComesBackUnchanged(): Unit = {
    assertEquals(Samples.Rows.toLong, native("SELECT * FROM samples").metric(Scan, "numOutputRows"))
    store(
      "others",
      """SELECT id, CAST(at AS TIMESTAMP_NTZ) clock, make_ym_interval(k) months,
        |  make_dt_interval(k) days, array(named_struct('d', day, 't', array(at))) deep
        |FROM samples""".stripMargin
    )
    native("SELECT * FROM others")
    native("SELECT clock, min(months), max(days) FROM others WHERE days IS NOT NULL GROUP BY clock")
    native("SELECT pair.s FROM samples WHERE pair.n = 1")
  }

  @TestFactory
  @Tag("long")
  def eachLayout(): Array[DynamicTest] = each(
    Seq(
      Seq("spark.sql.parquet.writeLegacyFormat" -> "true"),
      Seq("parquet.writer.version" -> "v2", "spark.sql.parquet.compression.codec" -> "gzip"),
      Seq(
        "parquet.enable.dictionary" -> "false",
        "spark.sql.parquet.outputTimestampType" -> "TIMESTAMP_MILLIS"),
      Seq("parquet.block.size" -> "4096", "spark.sql.parquet.compression.codec" -> "lz4")
    )) { settings =>
    withConf(settings: _*)(store("laid", "SELECT *, array(pair) pairs FROM samples"))
    native("SELECT * FROM laid")
    native("SELECT word, sum(d7), max(at), min(day) FROM laid WHERE id > 700 GROUP BY word")
  }

  @Test
  @Tag("short")
  def aScanThatFeedsAnAggregateIsNativeByDefault(): Unit = {
    val run = runs(Scan, "SELECT word, sum(d7 * d15) FROM samples WHERE i8 > 0 GROUP BY word")
    val stage = run.names.dropWhile(_ != "WarpfoldExchange").tail.map(_.take(17).trim)
    assertEquals(List(Aggregate, Project, Project, Filter, Scan, "Scan parquet"), stage.toList)
    assertEquals(0L, run.metric(Scan, "sparkSplits"))
    assertEquals(Samples.Rows.toLong, run.metric(Scan, "numOutputRows"))
    assertEquals(
      spark.table("sample_rows").where("i8 > 0").count(),
      run.metric(Filter, "numOutputRows"))
    assertFalse(compare("SELECT * FROM samples WHERE i8 > 0").names.contains(Scan))
  }

  @Test
  @Tag("long")
  def totalsWithoutKeys(): Unit = for (where <- Seq("i8 > 0", "id < 0")) {
    for (calls <- Seq("count(*)", "sum(i16), avg(f32), min(day), max(word), count(d38)")) {
      val run = runs(Scan, s"SELECT $calls FROM samples WHERE $where")
      assertEquals(2, run.names.count(_ == Aggregate))
    }
  }

  @Test
  @Tag("long")
  def manyGroupsAreJoinedOrPassedOn(): Unit = {
    // A GPU reads a small file as one batch, which would leave no rows to pass on.
    storeLong("groups", "id % 30000 k, concat('word ', id % 9) word, id % 7 x", files = 4)
    def passed(keys: String) =
      withConf(BatchRows -> 60000, "spark.sql.files.minPartitionNum" -> 1) {
        val totals = s"SELECT $keys, sum(x), count(*) FROM groups GROUP BY $keys"
        val run = runs(Scan, s"SELECT count(*), bit_xor(xxhash64(*)) FROM ($totals)")
        assertEquals(Nil, run.reasons)
        assertEquals(0L, run.metric(Scan, "sparkSplits"))
        run.metric(Aggregate, "passedRows")
      }
    withConf(Force -> true) {
      assertEquals(0L, passed("k"))
      assertTrue(passed("id, word") > 0)
    }
  }

  @Test
  @Tag("long")
  def eachRowGroupBelongsToOneSplit(): Unit = {
    storeLong("splits", "id % 7 k, md5(string(id)) text")
    withConf("spark.sql.files.maxPartitionBytes" -> "700k") {
      val run = native("SELECT k, count(*), sum(id), max(text) FROM splits GROUP BY k")
      assertTrue(run.metric(Scan, "cpuTasks") + run.metric(Scan, "gpuTasks") > 5)
      assertEquals(200000L, run.metric(Scan, "numOutputRows"))
    }
    val few = "SELECT id, text FROM splits WHERE id BETWEEN 70500 AND 70600"
    assertTrue(native(few).metric(Scan, "numOutputRows") <= 2000)
    withConf("spark.sql.parquet.filterPushdown" -> false) {
      assertEquals(200000L, native(few).metric(Scan, "numOutputRows"))
    }
  }

  @Test
  @Tag("long")
  def partitionValues(): Unit = {
    val keys = "k % 2 p, nullif(word, '') w, date_add(DATE'2020-01-01', k % 2) d, k % 2 * 1.5 x"
    spark
      .sql(s"SELECT id, $keys FROM samples WHERE word IS NULL OR word IN ('a', 'tea')")
      .write
      .partitionBy("p", "w", "d", "x")
      .parquet(pathOf("keyed"))
    readAs("keyed", "id INT, p BIGINT, w STRING, d DATE, x DECIMAL(5, 1)")
    native("SELECT * FROM keyed WHERE p = 1 OR id < 99")
    native("SELECT w, d, count(*), sum(x) FROM keyed WHERE w = 'tea' GROUP BY w, d")
    native("SELECT count(*) FROM keyed")
    readAs("keyed", "id INT, p BIGINT, w STRING, d DATE, x DECIMAL(5, 2)")
    handedBack("SELECT x FROM keyed")
  }

  @Test
  @Tag("long")
  def partitionsArePrunedByAJoinWhileItRuns(): Unit = {
    spark.sql("SELECT id, id % 10 p FROM range(1000)").write.partitionBy("p").parquet(pathOf("f"))
    readAs("f", "id BIGINT, p BIGINT")
    store("d", "SELECT id p, id % 5 kind FROM range(10)")
    withAndWithoutAdaptive {
      val run = forced("SELECT p, sum(id) FROM f JOIN d USING (p) WHERE kind = 1 GROUP BY p")
      val facts =
        run.operators.filter(of => of.nodeName == Scan && of.output.exists(_.name == "id"))
      assertEquals(List(200L), facts.map(_.metrics("numOutputRows").value).toList)
    }
  }

  @Test
  @Tag("long")
  def bucketsKeepTheirPartitions(): Unit = {
    spark.table("samples").select("many", "i8").write.bucketBy(3, "many").saveAsTable("buckets")
    try {
      val run = runs(Scan, "SELECT many, sum(i8) FROM buckets WHERE i8 > 0 GROUP BY many")
      assertFalse(run.names.exists(_.endsWith("Exchange")))
    } finally spark.sql("DROP TABLE buckets")
  }

  @Test
  @Tag("short")
  def subqueriesAreConstants(): Unit = withAndWithoutAdaptive {
    val (least, none) =
      ("(SELECT min(d7) FROM sample_rows)", "(SELECT id FROM sample_rows WHERE id < 0)")
    val run = compare(
      s"SELECT k, sum(d7 - $least), max($none) FROM samples WHERE d7 > $least / 2 GROUP BY k")
    assertTrue(run.metric(Filter, "numOutputRows") > 0)
    assertEquals(0L, run.metric(Scan, "sparkSplits"))
  }

  @Test
  @Tag("short")
  def missingAndWidenedColumns(): Unit = {
    store("narrow", "SELECT i16, i32, f32, d7, pair FROM samples")
    readAs("narrow", "i32 INT, absent STRING, none ARRAY<INT>")
    native("SELECT * FROM narrow WHERE absent IS NULL")
    readAs("narrow", "i16 INT, i32 BIGINT, f32 DOUBLE, d7 DECIMAL(25, 4)")
    assertEquals(Shim.sparkRelease != "3.5", nativeOrFails("SELECT * FROM narrow"))
    readAs("narrow", "pair STRUCT<absent INT>")
    handedBack("SELECT * FROM narrow")
    readAs("narrow", "i32 STRING")
    assertFalse(nativeOrFails("SELECT * FROM narrow"))
  }

  /** Some of a reader's errors have no class, so their messages are compared. */
  private def nativeOrFails(query: String): Boolean = {
    def failure(isOn: Boolean) = withConf(Force -> true, "spark.warpfold.enabled" -> isOn) {
      val error = new Run(spark.sql(query)).outcome.failed.toOption
      error.map(Iterator.iterate(_)(_.getCause).takeWhile(_ != null).toList.last.getClass)
    }
    val expected = failure(isOn = false)
    if (expected.isEmpty) native(query) else assertEquals(expected, failure(isOn = true))
    expected.isEmpty
  }

  @Test
  @Tag("long")
  def namesMatchAsSparkMatchesThem(): Unit = {
    val sensitive = "spark.sql.caseSensitive" -> true
    withConf(sensitive)(store("names", "SELECT 1 qty, 2 QTY, 3 n, 4 `ΟΔΟΣ`"))
    readAs("names", "qty INT, N INT, `οδος` INT")
    assertEquals(List("3"), rowsOf(native("SELECT n FROM names")))
    assertFalse(nativeOrFails("SELECT qty FROM names"))
    assertEquals(List("4"), rowsOf(handedBack("SELECT `οδος` FROM names")))
    withConf(sensitive)(
      assertEquals(List("1 null"), rowsOf(handedBack("SELECT qty, N FROM names"))))
  }

  @Test
  @Tag("long")
  def aStructWithTwoFieldsOfOneName(): Unit = {
    store("twice", "SELECT named_struct('same', id + 1, 'sane', id + 8) s FROM range(0, 2, 1, 1)")
    rewrite(filesOf("twice").head)(_.replace("sane", "same"))
    readAs("twice", "s STRUCT<same BIGINT>")
    assertFalse(nativeOrFails("SELECT * FROM twice"))
    withConf("spark.sql.caseSensitive" -> true)(handedBack("SELECT * FROM twice"))
  }

  @Test
  @Tag("long")
  def unsignedIntegers(): Unit = {
    val fields = Seq(8, 16, 32).map(bits => s"required int32 u$bits (INTEGER($bits, false));")
    writeForeign("unsigned", fields.mkString + "required int64 u64 (INTEGER(64, false));") {
      _.append("u8", 255).append("u16", 65535).append("u32", -1).append("u64", -1L)
    }
    spark.read.parquet(pathOf("unsigned")).createOrReplaceTempView("unsigned")
    assertEquals(
      List("255 65535 4294967295 18446744073709551615"),
      rowsOf(native("SELECT * FROM unsigned WHERE u8 > 127 AND u32 > 5")))
  }

  @TestFactory
  @Tag("long")
  def oldTimesAreRebased(): Array[DynamicTest] = each(Seq("UTC", "America/Los_Angeles")) { zone =>
    val modes = Seq("datetime", "int96").map(of => s"spark.sql.parquet.${of}RebaseModeInWrite")
    withConf(("spark.sql.session.timeZone" -> zone) +: modes.map(_ -> "LEGACY"): _*) {
      val day = "date_add(DATE'1200-03-01', int(id) * 97)"
      store(
        "julian",
        s"SELECT $day day, timestamp($day) + INTERVAL 5 HOURS at FROM range(-4000, 4000)")
      native("SELECT day FROM julian")
      assertEquals(
        List("1200-03-01"),
        rowsOf(native("SELECT day FROM julian WHERE day = '1200-03-01'")))
      if (zone == "UTC") native("SELECT at FROM julian") else handedBack("SELECT at FROM julian")
    }
  }

  @Test
  @Tag("short")
  def timesFromOtherWriters(): Unit = {
    writeForeign(
      "foreign",
      "required int32 day (DATE); required int64 at (TIMESTAMP(NANOS, true));") {
      _.append("day", -300000).append("at", 1500L)
    }
    readAs("foreign", "day DATE, at TIMESTAMP")
    withConf(Corrected)(native("SELECT day FROM foreign"))
    withConf(Corrected._1 -> "LEGACY")(handedBack("SELECT day FROM foreign"))
    withConf(Corrected._1 -> "EXCEPTION")(assertFalse(nativeOrFails("SELECT day FROM foreign")))
    withConf(Corrected)(assertFalse(nativeOrFails("SELECT at FROM foreign")))
  }

  @Test
  @Tag("long")
  def farTimesInInt96(): Unit = {
    store(
      "far",
      "SELECT timestamp_micros(explode) at FROM explode(array(9100000000000000000, -1)) t(explode)")
    assertEquals(
      List("-1", "9100000000000000000"),
      rowsOf(native("SELECT unix_micros(at) FROM far")))
  }

  @Test
  @Tag("long")
  def filesThatCannotBeRead(): Unit = {
    store("broken", "SELECT id + 1 n FROM range(0, 4, 1, 4)")
    val third = filesOf("broken")(2)
    rewrite(third)(_.map(_ => '?'))
    val total = "SELECT sum(n) FROM broken"
    assertFalse(nativeOrFails(total))
    withConf("spark.sql.files.ignoreCorruptFiles" -> true) {
      val run = handedBack(total)
      assertEquals((List("7"), 1L), (rowsOf(run), run.metric(Scan, "sparkSplits")))
    }
    Files.delete(third)
    assertFalse(nativeOrFails(total))
    withConf("spark.sql.files.ignoreMissingFiles" -> true) {
      assertEquals(List("7"), rowsOf(handedBack(total)))
    }
  }

  @Test
  @Tag("long")
  def aFileThatIsCorruptHalfwayGivesTheRowsThatSparkIgnoresItAfter(): Unit = {
    withConf("parquet.page.row.count.limit" -> 1000) {
      store("halfway", "SELECT hash(id) n FROM range(0, 900000, 1, 1)")
    }
    rewrite(filesOf("halfway").head) { bytes =>
      bytes.patch(bytes.length * 3 / 4, "?" * 20000, 20000)
    }
    withConf("spark.sql.files.ignoreCorruptFiles" -> true) {
      handedBack("SELECT count(n), sum(n) FROM halfway")
      val reason = "which rows of a corrupt file pass a filter depends on the reader"
      withConf(Force -> true)(stays("SELECT sum(n) FROM halfway WHERE n % 99999 = 0", reason))
    }
  }

  @Test
  @Tag("long")
  def whatStaysWithSpark(): Unit = withConf(Force -> true) {
    stays(
      "SELECT id, input_file_name(), input_file_block_start() FROM samples",
      "the query asks which file each row is from")
    for (field <- Seq("file_name", "row_index")) {
      stays(
        s"SELECT id, _metadata.$field FROM parquet.`${pathOf("samples")}`",
        "the query reads the files' metadata")
    }
    store("maps", "SELECT id, map(id, k) m FROM samples")
    stays("SELECT * FROM maps", "the type MAP<INT, INT> is not supported")
    native("SELECT id FROM maps")
    spark.sql("CREATE TABLE defaults (n INT) USING parquet")
    try {
      spark.sql("INSERT INTO defaults VALUES (1)")
      spark.sql("ALTER TABLE defaults ADD COLUMN later INT DEFAULT 5")
      assertEquals(
        List("1 5"),
        rowsOf(stays("SELECT * FROM defaults", "a column has a default value")))
    } finally spark.sql("DROP TABLE defaults")
    val derived = spark.read.format(classOf[DerivedFormat].getName).load(pathOf("maps"))
    derived.createOrReplaceTempView("derived")
    assertFalse(runs(Aggregate, "SELECT sum(id) FROM derived").names.contains(Scan))
  }

  @Test
  @Tag("long")
  def aFilterThatIsPartlySparks(): Unit = {
    def totals(where: String) = s"SELECT k, count(*) FROM samples WHERE $where GROUP BY k"
    val reason = "the function upper is not supported"
    val parted = stays(totals("upper(word) = 'A' AND i8 > 0"), reason)
    assertEquals(
      List("Filter", Filter, Scan),
      parted.names.filter(Set("Filter", Filter, Scan)).toList)
    assertTrue(stays(totals("upper(word) = 'A'"), reason).names.contains(Scan))
    // The test that follows would drop the rows for which Spark raises an error.
    withConf(Ansi -> true) {
      val failing = compare(totals("int(word) > 0 AND length(word) > 99"))
      assertEquals(
        (Some("[CAST_INVALID_INPUT]"), false),
        (failing.errorClass, failing.names.contains(Scan)))
    }
  }

  @Test
  @Tag("long")
  def aProjectionThatIsPartlySparks(): Unit = {
    val run = runs(Scan, "SELECT upper(word), sum(d7 * d15) FROM samples GROUP BY 1")
    val projections = run.operators.filter(_.nodeName == Project).map(_.simpleString(99))
    assertEquals(1, projections.count(_.endsWith("because the function upper is not supported")))
    assertEquals(0L, run.metric(Scan, "sparkSplits"))
  }

  /** Legacy mode lets the least int keep its sign, and the native plan asks Spark about that. */
  @Test
  @Tag("long")
  def sparkGoesOnFromWhereTheNativePlanStopped(): Unit = {
    storeLong("late", s"if(id = 150001, ${Int.MinValue}, int(id)) n")
    withConf(Ansi -> false, "spark.sql.files.minPartitionNum" -> 1) {
      val run =
        handedBack("SELECT id % 5, count(*), sum(abs(n)) FROM late WHERE id % 3 > 0 GROUP BY 1")
      assertEquals(33333L, run.metric(Scan, "sparkRows"))
    }
    withConf(Ansi -> true, "spark.sql.files.minPartitionNum" -> 1) {
      assertEquals(Some("[ARITHMETIC_OVERFLOW]"), forced("SELECT abs(n) FROM late").errorClass)
      assertEquals(9, forced("SELECT id FROM late WHERE abs(n) > 149990 LIMIT 9").outcome.get.size)
    }
  }

  @Test
  @Tag("long")
  def longStringsInADictionaryAreDecodedAFewAtATime(): Unit = {
    store("long", "SELECT repeat(string(id % 2), 50000) s FROM range(0, 2000, 1, 1)")
    val run = runs(Scan, "SELECT crc32(s), count(*) FROM long GROUP BY 1")
    val scan = run.operators.find(_.nodeName == Scan).get
    val rows = scan.executeColumnar().map(_.numRows).collect()
    assertEquals(2000, rows.sum)
    assertTrue(rows.max * 50000L <= Container.batchBytes, rows.mkString(" "))
  }

  private def slowly(view: String)(check: => Unit): Unit = {
    val reader = spark.read.options(SlowFileSystem.Options).schema(spark.table(view).schema)
    reader.parquet(s"slow://${pathOf(view)}").createOrReplaceTempView("slow")
    withConf("spark.sql.files.minPartitionNum" -> 1, "spark.sql.files.openCostInBytes" -> 1)(check)
    val deadline = 30.seconds.fromNow
    while (SlowFileSystem.openStreams.get > 0 && deadline.hasTimeLeft()) Thread.sleep(10)
    assertEquals(0, SlowFileSystem.openStreams.get)
  }

  /** Asserts the answer of the local files, and leaves the counts of this run alone. */
  private def fromSlow(view: String, query: String, failingRead: Int = 0): Run = {
    val expected =
      withConf("spark.warpfold.enabled" -> false)(new Run(spark.sql(query.format(view))))
    SlowFileSystem.reset()
    SlowFileSystem.failingRead.set(failingRead)
    val run = new Run(spark.sql(query.format("slow")))
    assertEquals(rowsOf(expected), rowsOf(run))
    run
  }

  @Test
  @Tag("long")
  def aSlowFileSystemGetsFewReadsAndManyAtOnce(): Unit = {
    val totals = "SELECT k, sum(id), sum(x) FROM %s GROUP BY k"
    storeLong("distant", "id % 7 k, shiftright(xxhash64(id), 20) x")
    val size = Files.size(filesOf("distant").head)
    slowly("distant") {
      assertEquals(0L, fromSlow("distant", totals).metric(Scan, "sparkSplits"))
      // One for each row group, whose three columns are neighbours, and one for the footer.
      val reads = SlowFileSystem.reads.get
      assertTrue(reads > 5 && reads <= size / (200 << 10) + 2, s"$reads for $size bytes")
      assertTrue(SlowFileSystem.mostAtOnce.get > 1)
      assertEquals(1L, fromSlow("distant", totals, failingRead = reads).metric(Scan, "sparkSplits"))
    }
    store("small", "SELECT id, id % 7 k, id x FROM range(0, 1200, 1, 12)")
    slowly("small") {
      fromSlow("small", totals)
      assertEquals(12, SlowFileSystem.reads.get)
      assertTrue(SlowFileSystem.mostAtOnce.get > 1)
    }
  }

  @Test
  @Tag("long")
  def tasksCountTheirInput(): Unit = {
    val (bytes, rows) = (new LongAdder, new LongAdder)
    store("counted", "SELECT id, id % 3 k FROM range(0, 7777, 1, 2)")
    val listener = new SparkListener {
      override def onTaskEnd(end: SparkListenerTaskEnd): Unit =
        if (end.taskInfo.accumulables.exists(_.name.contains("time in warpfold"))) {
          bytes.add(end.taskMetrics.inputMetrics.bytesRead)
          rows.add(end.taskMetrics.inputMetrics.recordsRead)
        }
    }
    spark.sparkContext.addSparkListener(listener)
    spark.sql("SELECT k, sum(id) FROM counted GROUP BY k").collect()
    val deadline = 1.minute.fromNow
    while (rows.sum < 7777 && deadline.hasTimeLeft()) Thread.sleep(10)
    spark.sparkContext.removeSparkListener(listener)
    assertEquals((filesOf("counted").map(Files.size).sum, 7777L), (bytes.sum, rows.sum))
  }
}

/** As Delta's format is. */
final class DerivedFormat extends ParquetFileFormat
