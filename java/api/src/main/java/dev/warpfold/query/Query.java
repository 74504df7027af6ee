package dev.warpfold.query;

import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * An immutable description of a table, with nothing to close. Each method returns a new query, and
 * throws at once if a name or a type is wrong. Types, nulls and errors are those of Spark in ANSI
 * mode, and an error in a row is thrown only if the result needs that row.
 *
 * <pre>{@code
 * Query totals = Query.of(sales)
 *     .filter(col("units").gt(0))
 *     .groupBy("shop")
 *     .aggregate(col("units").times(col("price")).sum().as("revenue"), count());
 * try (NamedTable answer = totals.collect()) {
 *   System.out.println(answer);
 * }
 * }</pre>
 */
public final class Query {
  /** A plan has no room for the joins of more. */
  private static final int MOST_SOURCES = 128;

  /** Its own, and then those of the queries that it joins. */
  private final List<Source> sources;
  private final List<Object> steps;
  private final List<Field> schema;
  private final Settings settings;
  private volatile String lastRun;

  private Query(List<Source> sources, List<Object> steps, List<Field> schema, Settings settings) {
    this.sources = sources;
    this.steps = steps;
    this.schema = schema;
    this.settings = settings;
  }

  private static Query of(Source source) {
    return new Query(List.of(source), List.of(), source.schema(), new Settings());
  }

  /** Returns a query of a table, which must be open whenever the query starts to run. */
  public static Query of(NamedTable table) {
    return of(Source.of(Checks.notNull(table, "table").getTable(), table.schema()));
  }

  /**
   * Returns a query of batches, which only one run can read. Their columns are stored as the schema
   * says, except that a decimal may have any width, and a timestamp any unit.
   */
  public static Query of(List<Field> schema, BatchSource batches) {
    return of(Source.of(Checks.notNull(batches, "batches"), Checks.copyOf(schema, "schema")));
  }

  /**
   * Returns a query of a Parquet file, or of a folder of them with {@code key=value} folders for
   * partitions. Its columns are those that the files have now. Each run lists the files again,
   * reads only the columns that it uses, and skips what its filters rule out.
   *
   * @throws dev.warpfold.DataFileException if a file is missing or damaged
   */
  public static Query parquet(Path path) {
    String name = local(path);
    List<Field> schema = Source.parquet(name, List.of()).schema();
    return new Query(List.of(Source.parquet(name, schema)), List.of(), schema, new Settings());
  }

  private static String local(Path path) {
    return Checks.notNull(path, "path").toFile().getPath();
  }

  /** Only the new step is checked, against the columns so far. */
  private Query then(List<Object> step) {
    List<Field> result = standIn().schemaAfter(List.of(step));
    return new Query(sources, Wire.join(steps, List.of(step)), result, settings);
  }

  private Source standIn() {
    return Source.of((BatchSource) null, schema);
  }

  private List<Object> plan() {
    return sources.get(0).plan(settings.zone, steps);
  }

  private <T> T call(BiFunction<byte[], long[], T> entry) {
    return Source.call(plan(), sources, entry);
  }

  /** Keeps the rows for which a condition is true. */
  public Query filter(Expr condition) {
    return then(Wire.node("filter", Checks.notNull(condition, "condition").node));
  }

  /** Keeps these columns. */
  public Query select(String... columns) {
    return select(Expr.cols(columns, "columns"));
  }

  /** Has a column for each expression. One without a name is called as it prints. */
  public Query select(Expr... columns) {
    return then(Wire.join(Wire.node("select"), Expr.nodes(columns, "columns")));
  }

  /** Adds a column, or replaces the one of that name. */
  public Query withColumn(String name, Expr value) {
    Checks.notNull(name, "name");
    return then(Wire.node("with_column", name, Checks.notNull(value, "value").node));
  }

  /** Is an inner join on one or more columns that both queries have. The result has each once. */
  public Query join(Query right, String key, String... otherKeys) {
    return join(right, Join.inner().using(key).using(otherKeys));
  }

  /**
   * Has this query's columns and then the right's, whose names must differ, with its rows in no
   * particular order. A semi, anti or existence join has none of the right's. The right takes this
   * query's memory limit and listener, and its time zone unless it has its own.
   */
  public Query join(Query right, Join how) {
    List<Source> both = new ArrayList<>(sources);
    both.addAll(Checks.notNull(right, "right").sources);
    if (right.sources.stream().anyMatch(source -> source.isPushed() && sources.contains(source))) {
      throw new IllegalArgumentException("both sides have one stream, which is read only once");
    } else if (both.size() > MOST_SOURCES) {
      throw new IllegalArgumentException(
          "the query would have " + both.size() + " sources; the limit is " + MOST_SOURCES);
    }
    List<Object> checked = Checks.notNull(how, "how").step(right.standIn().plan(null, List.of()));
    List<Field> result = standIn().schemaAfter(List.of(checked));
    return new Query(both, Wire.join(steps, List.of(how.step(right.plan()))), result,
        settings.with(changed -> changed.reproducibleSums |= right.settings.reproducibleSums));
  }

  /** Groups by these columns. Null keys form groups of their own. */
  public Grouped groupBy(String... keys) {
    return groupBy(Expr.cols(keys, "keys"));
  }

  /** Groups by these expressions. */
  public Grouped groupBy(Expr... keys) {
    return new Grouped(Expr.nodes(keys, "keys"));
  }

  /** Aggregates all the rows into one, even if there are none. */
  public Query aggregate(Expr... results) {
    return new Grouped(List.of()).aggregate(results);
  }

  /** Keeps one of each distinct row, in no particular order. */
  public Query distinct() {
    return then(Wire.node("distinct"));
  }

  /** Sorts by these columns, ascending with nulls first. Rows that tie keep their order. */
  public Query orderBy(String... columns) {
    return orderBy(Expr.cols(columns, "columns"));
  }

  /** Sorts by these expressions, each of which may end in {@link Expr#desc}. */
  public Query orderBy(Expr... order) {
    return then(Wire.join(Wire.node("order_by"), Expr.nodes(order, "order")));
  }

  /** Keeps the first rows. */
  public Query limit(long rows) {
    return then(Wire.node("limit", Checks.notNegative(rows, "rows")));
  }

  /** Sets the zone in which every step, earlier ones too, reads a timestamp. It is UTC at first. */
  public Query withTimeZone(ZoneId timeZone) {
    List<Object> node = Zones.of(Checks.notNull(timeZone, "timeZone"));
    return with(changed -> changed.zone = node);
  }

  /**
   * Limits the backend's memory that one run takes, with the results that are still open. Sorts,
   * aggregates and joins spill to stay within it. {@code warpfold.memoryLimit} holds as well.
   */
  public Query withMemoryLimit(long bytes) {
    return with(changed -> changed.memoryLimit = Checks.notNegative(bytes, "bytes"));
  }

  /** Sets who is told how far each run has read. */
  public Query withProgress(ProgressListener progress) {
    return with(changed -> changed.listener = Checks.notNull(progress, "progress"));
  }

  /**
   * Gives the sums and means of floats in each {@code aggregate} the same bits for any order of the
   * rows, on any backend.
   */
  public Query withReproducibleSums() {
    return with(changed -> changed.reproducibleSums = true);
  }

  private Query with(Consumer<Settings> change) {
    return new Query(sources, steps, schema, settings.with(change));
  }

  /** Returns the name and type of each column. */
  public List<Field> schema() {
    return schema;
  }

  /**
   * Returns the operators, each above the one that it reads. Once this query has run, they have the
   * rows and times of its last run.
   */
  public String explain() {
    String report = lastRun;
    return report != null ? report : call(NativePlans::explain);
  }

  /**
   * Runs the query, and returns its whole result, which the caller closes.
   *
   * @throws java.util.concurrent.CancellationException if this thread is interrupted, which it then
   *     still is
   */
  public NamedTable collect() {
    try (ResultBatches running = start(true, null, false)) {
      return running.next();
    }
  }

  /** Starts the query, for a result that need not fit in memory at once. */
  public ResultBatches batches() {
    return start(false, null, false);
  }

  /**
   * Runs the query, and writes its result as one Parquet file, which gets its name only when it is
   * complete. The result need not fit in memory.
   *
   * @throws dev.warpfold.DataFileException if the file exists, or cannot be written
   */
  public void writeParquet(Path path) {
    writeParquet(path, false);
  }

  /** Like {@link #writeParquet(Path)}, and may replace a file of that name. */
  public void writeParquet(Path path, boolean overwrite) {
    try (ResultBatches running = start(false, local(path), overwrite)) {
      running.next();
    }
  }

  private ResultBatches start(boolean collects, String path, boolean overwrite) {
    Access.requireBackend();
    List<BatchSource> inputs = sources.stream()
        .filter(Source::isPushed).map(Source::takeBatches).collect(Collectors.toList());
    long handle = call((plan, columns) -> NativePlans.create(
        plan, columns, settings.memoryLimit, settings.reproducibleSums, collects, path, overwrite));
    return new ResultBatches(handle, schema, inputs, settings.listener, report -> lastRun = report);
  }

  @Override
  public String toString() {
    return "a query of " + schema;
  }

  /** A query with the keys of a group-by. */
  public final class Grouped {
    private final List<Object> keys;

    private Grouped(List<Object> keys) {
      this.keys = keys;
    }

    /**
     * Has the keys and then these results, with a row for each group in no particular order. A
     * result may compute on aggregates and keys, as {@code col("x").sum().divide(count())} does.
     */
    public Query aggregate(Expr... results) {
      return then(Wire.join(Wire.node("aggregate", keys), Expr.nodes(results, "results")));
    }
  }
}
