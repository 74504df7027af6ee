package dev.warpfold.duckdb;

import dev.warpfold.Warpfold;
import dev.warpfold.query.Query;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.StringJoiner;

/**
 * Checks and times TPC-H's queries beside DuckDB, on the same files and every core. It takes a
 * folder, which it fills if need be, and the scale. Each query's operators go to standard error.
 */
public final class TpchBenchmark {
  private static final int RUNS = 5;
  private static final int ROW_GROUP_ROWS = 1 << 19;

  private TpchBenchmark() {}

  /** Prints the median times as a table. */
  public static void main(String[] arguments) throws Exception {
    Path folder = Files.createDirectories(Path.of(arguments[0]));
    try (DuckDb duckDb = new DuckDb()) {
      duckDb.execute("SET threads = " + Runtime.getRuntime().availableProcessors());
      Tpch.open(duckDb, folder, Double.parseDouble(arguments[1]), ROW_GROUP_ROWS);
      TpchQueries queries = new TpchQueries(folder);
      System.err.println(Warpfold.describe());
      StringJoiner table = new StringJoiner("\n").add("case\twarpfold_ms\tduckdb_ms");
      for (int number = 1; number <= Tpch.QUERIES; number++) {
        String sql = Tpch.sql(number);
        Query query = queries.get(number);
        Tpch.assertGives(duckDb.query(sql), query, "query " + number);
        double[][] times = new double[2][RUNS];
        // They take turns, so that whatever else the host does slows both.
        for (int run = 0; run < RUNS; run++) {
          long start = System.nanoTime();
          query.collect().close();
          long middle = System.nanoTime();
          duckDb.query(sql);
          times[0][run] = (middle - start) / 1e6;
          times[1][run] = (System.nanoTime() - middle) / 1e6;
        }
        Arrays.stream(times).forEach(Arrays::sort);
        table.add(String.format(
            Locale.ROOT, "tpch/q%d\t%.1f\t%.1f", number, times[0][RUNS / 2], times[1][RUNS / 2]));
        System.err.println("query " + number + "\n" + query.explain());
      }
      System.out.println(table);
    }
  }
}
