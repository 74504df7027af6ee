package dev.warpfold.duckdb;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.Warpfold;
import dev.warpfold.query.Query;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** TPC-H's queries give DuckDB's answers, also with little memory. */
class TpchTest {
  /** Enough for each query to find some rows. */
  private static final double SCALE = 0.03;

  @Test
  void givesDuckDbsAnswers(@TempDir Path folder) throws IOException, SQLException {
    long live = Warpfold.liveBytes();
    try (DuckDb duckDb = new DuckDb()) {
      Tpch.open(duckDb, folder, SCALE, 8192);
      TpchQueries queries = new TpchQueries(folder);
      int spilledJoins = 0;
      for (int number = 1; number <= Tpch.QUERIES; number++) {
        List<List<Object>> expected = duckDb.query(Tpch.sql(number));
        String name = "query " + number;
        assertTrue(Tpch.assertGives(expected, queries.get(number), name) > 0, name);
        assertNotNull(expected.get(0).get(0), name);
        Query limited = queries.get(number).withMemoryLimit(2 << 20);
        Tpch.assertGives(expected, limited, name + " in 2 MB");
        spilledJoins += limited.explain().contains(" partitions") ? 1 : 0;
      }
      assertTrue(spilledJoins > 0, "no join spilled");
    }
    assertEquals(live, Warpfold.liveBytes(), "live bytes");
  }
}
