package dev.warpfold;

import static dev.warpfold.query.Expr.col;
import static dev.warpfold.query.Expr.count;
import static dev.warpfold.query.Expr.lit;
import static dev.warpfold.query.Expr.nullOf;
import static dev.warpfold.query.Expr.struct;
import static dev.warpfold.query.Expr.when;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.query.BatchSource;
import dev.warpfold.query.Expr;
import dev.warpfold.query.Field;
import dev.warpfold.query.NamedTable;
import dev.warpfold.query.Query;
import dev.warpfold.query.ResultBatches;
import dev.warpfold.query.Type;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** What Java adds to queries. Their answers are tested in Rust, and against DuckDB. */
@ExtendWith(NoLeaks.class)
class QueryTest {
  private static final List<Field> IDS = List.of(new Field("id", Type.LONG));
  private static final int BATCH_ROWS = 10_000;

  private static NamedTable sales() {
    try (Table table = new Table.TestBuilder()
        .column("north", "south", "north", null)
        .column(3, 1, 4, 0)
        .decimal64Column(-2, 150L, 1000L, 25L, null)
        .build()) {
      return new NamedTable(table, "shop", "units", "price");
    }
  }

  private static BatchSource ids(int batches) {
    AtomicInteger given = new AtomicInteger();
    return () -> {
      long first = (long) given.getAndIncrement() * BATCH_ROWS;
      if (given.get() > batches) {
        return null;
      }
      try (ColumnVector ids =
          ColumnVector.fromLongs(LongStream.range(first, first + BATCH_ROWS).toArray())) {
        return new Table(ids);
      }
    };
  }

  private static List<List<Object>> rows(Query query) {
    try (NamedTable result = query.collect()) {
      return result.rows();
    }
  }

  private static List<Object> values(Expr... exprs) {
    Query query = Query.of(IDS, ids(1)).limit(1);
    Expr[] named = new Expr[exprs.length];
    Arrays.setAll(named, i -> exprs[i].as("c" + i));
    return rows(query.select(named)).get(0);
  }

  private static void assertFails(Class<? extends Throwable> type, String text, Executable call) {
    String message = assertThrows(type, call).getMessage();
    assertTrue(message.contains(text), message);
  }

  @Test
  void aResultPrintsAndOutlivesItsSource() {
    NamedTable answer;
    Query report;
    try (NamedTable sales = sales()) {
      report = Query.of(sales).filter(col("units").gt(0)).groupBy("shop")
          .aggregate(col("units").times(col("price")).sum().as("revenue"), count())
          .orderBy(col("revenue").desc());
      assertFalse(report.explain().contains("rows, "), report.explain());
      answer = report.collect();
    }
    try (answer) {
      assertEquals(String.join("\n",
          "shop           revenue  count()",
          "STRING  DECIMAL(38, 2)    INT64",
          "------  --------------  -------",
          "south            10.00        1",
          "north             5.50        2",
          "(2 rows)"), answer.toString());
      assertEquals(List.of("south", new BigDecimal("10.00"), 1L), answer.rows().get(0));
      assertEquals(new Field("revenue", Type.decimal(38, 2)), answer.schema().get(1));
      assertEquals(DType.INT64, answer.getColumn("COUNT()").getType());
    }
    assertTrue(report.explain().contains("Filter: (units > 0)  [3 rows, "), report.explain());
    assertTrue(answer.toString().startsWith("a closed table"));
    assertThrows(IllegalStateException.class, report::collect);
  }

  @Test
  void aFolderIsReadByItsPartitions(@TempDir Path folder) throws IOException {
    try (NamedTable sales = sales()) {
      for (int year = 2023; year <= 2025; year++) {
        Path part = Files.createDirectory(folder.resolve("year=" + year)).resolve("a.parquet");
        Query ofYear = Query.of(sales).withColumn("units", col("units").times(year - 2022));
        ofYear.writeParquet(part);
        assertFails(DataFileException.class, "a.parquet", () -> ofYear.writeParquet(part));
        ofYear.limit(3).writeParquet(part, true);
      }
    }
    List<Long> progress = new ArrayList<>();
    Query recent = Query.parquet(folder).filter(col("year").gt(2023))
        .groupBy("year").aggregate(col("units").sum()).orderBy("year")
        .withProgress((rows, total) -> progress.add(total - rows));
    assertTrue(recent.explain().contains("2 of 3 row groups and 2 of 4 columns"), recent.explain());
    assertEquals(List.of(List.of(2024, 16L), List.of(2025, 24L)), rows(recent));
    assertEquals(0, progress.get(progress.size() - 1));
    assertFails(DataFileException.class, "absent", () -> Query.parquet(folder.resolve("absent")));
  }

  @Test
  void eachLiteralComesBackAsItWent() {
    List<Object> sent = List.of(true, (byte) -1, (short) 2, 3, Long.MIN_VALUE, 0.1f, -0.0, "é😀",
        new BigDecimal("-0.005"), new BigDecimal("1".repeat(38)), LocalDate.of(1, 2, 3),
        Instant.parse("1969-12-31T23:59:59.999999Z"), LocalDateTime.of(2030, 1, 1, 12, 0),
        Duration.ofMillis(-1500));
    assertEquals(sent, values(sent.stream().map(Expr::lit).toArray(Expr[]::new)));
    assertArrayEquals(new byte[] {-1, 0}, (byte[]) values(lit(new byte[] {-1, 0})).get(0));
    assertEquals(Arrays.asList(null, new BigDecimal("500"), Arrays.asList(0L, null), "b"),
        values(nullOf(Type.DATE), lit(new BigDecimal("5E+2")), struct(col("id"), nullOf(Type.INT)),
            when(lit(false), "a").orWhen(col("id").in(List.of(0, 1)), "b").otherwise("c")));
  }

  @Test
  void eachFunctionIsTheOneThatItsNameSays() {
    Expr n = lit(-7);
    assertEquals(List.of(-3.5, -3L, -1, 1, 7, 7, 1, -5, -6, 6, 62, -14, -4, 15, -7, 2, -7),
        values(n.divide(2), n.div(2), n.mod(2), n.pmod(2), n.negate(), n.abs(), n.bitAnd(3),
            n.bitOr(2), n.bitXor(3), n.bitNot(), n.bitCount(), n.shiftLeft(1), n.shiftRight(1),
            n.shiftRightUnsigned(28), Expr.least(n, 2), Expr.greatest(n, 2),
            Expr.coalesce(nullOf(Type.INT), n)));
    Expr x = lit(2.5);
    assertEquals(List.of(3.0, 2.0, 2L, 3L, 6.25, 2.0, 1.0, 0.0, 0.0, 0.0, false, true, true),
        values(x.round(0), x.bround(0), x.floor(), x.ceil(), x.power(2), lit(4).sqrt(),
            lit(0).exp(), lit(1).log(), lit(1).log10(), lit(0).log1p(), x.isNan(),
            x.between(2, 3), nullOf(Type.INT).eqNullSafe(nullOf(Type.INT))));
    Expr s = lit(" ab ");
    assertEquals(List.of("ab", "ab ", " ab", "b", 4, true, false, true, true, " ab !", -559580957),
        values(s.trim(), s.ltrim(), s.rtrim(), s.substring(3, 1), s.length(), s.startsWith(" a"),
            s.endsWith("b"), s.contains("b"), s.like("_a%"), Expr.concat(s, "!"), Expr.hash(1)));
    Instant at = Instant.parse("2024-02-29T13:14:15Z");
    Expr t = lit(at);
    LocalDate day = LocalDate.of(2024, 2, 29);
    assertEquals(List.of(2024, 1, 2, 9, 29, 60, 5, 13, 14, 15, day.plusDays(1), day.minusDays(1), 2,
            day.withDayOfMonth(1), at.minusSeconds(15), at),
        values(t.year(), t.quarter(), t.month(), t.week(), t.day(), t.dayOfYear(), t.dayOfWeek(),
            t.hour(), t.minute(), t.second(), lit(day).dateAdd(1), lit(day).dateSub(1),
            lit(day).dateDiff(day.minusDays(2)), lit(day).trunc("MONTH"), t.dateTrunc("minute"),
            t.unixSeconds().timestampSeconds()));
  }

  @Test
  void aTimeZoneHoldsForEarlierStepsAndForEver() {
    for (String name : List.of("America/New_York", "Australia/Lord_Howe", "Asia/Tokyo", "+05:30")) {
      ZoneId zone = ZoneId.of(name);
      for (String text : List.of("1800-01-01T00:00:00Z", "2024-03-10T07:00:00Z",
          "2024-03-10T06:59:59Z", "9000-07-01T00:00:00Z")) {
        Instant at = Instant.parse(text);
        Query local = Query.of(IDS, ids(1)).select(lit(at).cast(Type.TIMESTAMP_NTZ)).limit(1);
        assertEquals(List.of(List.of(LocalDateTime.ofInstant(at, zone))),
            rows(local.withTimeZone(zone)), name);
      }
    }
  }

  @Test
  void reproducibleSumsDoNotDependOnTheOrder() {
    Expr value = col("id").minus(15_000.25).power(3).divide(7);
    List<List<List<Object>>> totals = new ArrayList<>();
    for (Expr order : List.of(col("id"), col("id").desc(), Expr.hash(col("id")))) {
      Query kept = Query.of(IDS, ids(3)).orderBy(order).filter(col("id").gt(0));
      totals.add(rows(kept.withReproducibleSums().aggregate(value.sum(), value.mean())));
    }
    assertEquals(List.of(totals.get(0), totals.get(0)), totals.subList(1, 3));
  }

  @Test
  void mistakesAreNamedAsTheyAreMade() {
    Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
    try (NamedTable sales = sales()) {
      Query query = Query.of(sales);
      assertFails(illegal, "the columns are shop, units, price", () -> query.select("unit"));
      assertFails(illegal, "the columns are shop, units, price", () -> sales.getColumn("unit"));
      assertFails(CudfException.class, "(shop + 1)", () -> query.filter(col("shop").plus(1)));
      assertFails(illegal, "columns[1] must not be null", () -> query.select("shop", null));
      assertFails(illegal, "rows is -1", () -> query.limit(-1));
      assertFails(illegal, "2 names for 3", () -> new NamedTable(sales.getTable(), "a", "b"));
      assertFails(illegal, "two columns", () -> new NamedTable(sales.getTable(), "a", "b", "a"));
      assertFails(illegal, "the schema has 1", () -> new NamedTable(sales.getTable(), IDS));
      assertFails(ArithmeticException.class, "[DIVIDE_BY_ZERO] (1 / units) divides by zero",
          () -> query.select(lit(1).divide(col("units"))).collect());
      assertFails(illegal, "does not fit", () -> query.select(lit(Instant.MAX)));
    }
    assertFails(illegal, "use nullOf(type), or isNull()", () -> col("a").eq(null));
    assertFails(illegal, "java.lang.Character", () -> lit('a'));
    assertFails(illegal, "the limit is 38", () -> lit(new BigDecimal("1E+1000000000")));
    assertFails(IllegalStateException.class, "when()", () -> col("a").otherwise(1));
    Expr deep = col("id");
    for (int depth = 1; depth < 1000; depth++) {
      deep = deep.plus(1);
    }
    assertFails(illegal, "1001 deep", deep::negate);
    assertEquals(List.of(List.of(999L)), rows(Query.of(IDS, ids(1)).select(deep).limit(1)));
  }

  @Test
  void aLargeResultComesInBatchesWithinTheLimit() {
    List<Long> progress = new ArrayList<>();
    Query sorted = Query.of(IDS, ids(100)).orderBy(col("id").desc()).withMemoryLimit(800_000)
        .withProgress((rows, total) -> progress.add(total == -1 ? rows : -1));
    long expected = 100L * BATCH_ROWS;
    try (ResultBatches batches = sorted.batches()) {
      for (NamedTable next = batches.next(); next != null; next = batches.next()) {
        try (NamedTable batch = next; HostColumnVector ids = batch.getColumn("id").copyToHost()) {
          for (long id : ids.toLongArray()) {
            assertEquals(--expected, id);
          }
        }
      }
      assertNull(batches.next());
    }
    assertEquals(0, expected);
    assertEquals(100L * BATCH_ROWS, progress.get(progress.size() - 1));
    assertTrue(progress.size() > 50 && sorted.explain().contains("MB spilled"), sorted.explain());
    assertFails(IllegalStateException.class, "read only once", sorted::collect);
    assertThrows(OutOfMemoryException.class,
        () -> Query.of(IDS, ids(100)).withMemoryLimit(800_000).collect());
  }

  @Test
  void anInterruptOrAFailingSourceEndsTheRun() {
    Query endless = Query.of(IDS, ids(Integer.MAX_VALUE)).distinct().withProgress((rows, total) -> {
      if (rows > 5 * BATCH_ROWS) {
        Thread.currentThread().interrupt();
      }
    });
    assertThrows(CancellationException.class, endless::collect);
    assertTrue(Thread.interrupted());

    ResultBatches failing = Query.of(IDS, () -> {
      throw new IOException("the disk fell off");
    }).batches();
    try (failing) {
      assertFails(UncheckedIOException.class, "the disk fell off", failing::next);
      assertFails(IllegalStateException.class, "source has failed", failing::next);
    }
    ResultBatches closed = Query.of(IDS, ids(3)).batches();
    closed.close();
    assertFails(IllegalStateException.class, "closed", closed::next);
  }
}
