package dev.warpfold.duckdb;

import static dev.warpfold.duckdb.RandomQuery.column;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.ColumnVector;
import dev.warpfold.Table;
import dev.warpfold.Warpfold;
import dev.warpfold.duckdb.RandomQuery.Sort;
import dev.warpfold.duckdb.RandomQuery.Term;
import dev.warpfold.query.NamedTable;
import dev.warpfold.query.Query;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Seeded random queries give DuckDB's answers: from columns, dictionaries and a file. */
class RandomQueriesTest {
  private static final int ROWS = 2000;
  private static final int QUERIES = 400;
  private static final String[] NAMES = {"k", "n", "d", "s"};
  private static final List<Term> COLUMNS = List.of(column("k", Sort.INTEGER),
      column("n", Sort.INTEGER), column("d", Sort.DECIMAL), column("s", Sort.TEXT));

  private static <T> Stream<T> values(Random random, Supplier<T> value) {
    return Stream.generate(() -> random.nextInt(10) == 0 ? null : value.get()).limit(ROWS);
  }

  private static Table table(Random random) {
    return new Table.TestBuilder()
        .column(values(random, () -> random.nextLong(7)).toArray(Long[]::new))
        .column(values(random, () -> random.nextLong(-900, 900)).toArray(Long[]::new))
        .decimal64Column(-2, values(random, () -> random.nextLong(-500, 500)).toArray(Long[]::new))
        .column(values(random, () -> RandomQuery.word(random)).toArray(String[]::new))
        .build();
  }

  @Test
  void giveDuckDbsAnswers(@TempDir Path folder) throws SQLException {
    long live = Warpfold.liveBytes();
    int withRows = 0;
    try (DuckDb duckDb = new DuckDb();
        Table table = table(new Random(1));
        ColumnVector keys = table.getColumn(0).dictionaryEncode();
        ColumnVector words = table.getColumn(3).dictionaryEncode();
        Table encoded = new Table(keys, table.getColumn(1), table.getColumn(2), words);
        NamedTable plain = new NamedTable(table, NAMES);
        NamedTable dictionaries = new NamedTable(encoded, NAMES)) {
      duckDb.load("t", table, NAMES);
      Query.of(plain).writeParquet(folder.resolve("t.parquet"));
      List<Query> sources = List.of(Query.of(plain), Query.of(dictionaries), Query.parquet(folder));
      for (int seed = 0; seed < QUERIES; seed++) {
        Query source = sources.get(seed % sources.size());
        RandomQuery random = new RandomQuery(new Random(7919L * seed), source, "t", COLUMNS);
        Query query = seed % 4 == 0 ? random.query.withMemoryLimit(1 << 20) : random.query;
        try (NamedTable result = query.collect()) {
          duckDb.assertGives(random.sql + " -- seed " + seed, result.getTable());
          withRows += result.getRowCount() > 0 ? 1 : 0;
        }
      }
    }
    assertTrue(withRows > QUERIES / 2, withRows + " queries had rows");
    assertEquals(live, Warpfold.liveBytes(), "live bytes");
  }
}
