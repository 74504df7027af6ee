package dev.warpfold.duckdb;

import dev.warpfold.DType;
import dev.warpfold.duckdb.DataFile.Use;
import dev.warpfold.query.Expr;
import dev.warpfold.query.Query;
import dev.warpfold.query.Type;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What the user asked for, as a query and the cells to print of each of its rows. */
final class Summary {
  static final String KINDS = "sum, mean, min, max, count, nunique, median, variance, stddev";

  /** It holds any integer, and its sum has ten digits more. */
  private static final Type WIDE = Type.decimal(20, 0);

  private record Request(String kind, UnaryOperator<Expr> aggregate, Expr values) {}

  private final int places;
  private final Query rows;
  private final List<Expr> keys = new ArrayList<>();
  private final List<Expr> results = new ArrayList<>();
  private final List<Function<List<Object>, Object>> cells = new ArrayList<>();

  /** Each request is {@code kind:column}, or {@code count} for the rows. */
  Summary(DataFile file, List<String> keyNames, List<String> requests, List<String> where,
      int places) throws IOException, SQLException {
    this.places = places;
    for (String name : keyNames) {
      file.key(name).forEach(key -> keys.add(key.as("key " + keys.size())));
      int shown = keys.size() - 1;
      // A key is never rounded, or two groups could look alike.
      cells.add(row -> row.get(shown));
    }
    List<Request> parsed = new ArrayList<>();
    for (String request : requests) {
      parsed.add(parse(request, file));
    }
    List<Condition> conditions = new ArrayList<>();
    for (String text : where) {
      conditions.add(Condition.parse(text, file));
    }
    Query kept = file.read();
    for (Condition condition : conditions) {
      kept = kept.filter(condition.on(typeOf(kept.select(condition.column()))));
    }
    rows = kept;
    parsed.forEach(this::add);
  }

  Query query() {
    Query groups = rows.groupBy(keys.toArray(Expr[]::new)).aggregate(results.toArray(Expr[]::new));
    return groups.withReproducibleSums().orderBy(groups.schema().stream().limit(keys.size())
        .map(key -> Expr.col(key.getName()).nullsLast()).toArray(Expr[]::new));
  }

  Stream<Object> cells(List<Object> row) {
    return cells.stream().map(cell -> cell.apply(row));
  }

  private static Request parse(String request, DataFile file) throws SQLException {
    if (request.equals("count")) {
      return new Request(request, all -> Expr.count(), Expr.lit(true));
    }
    String[] parts = request.split(":", 2);
    if (parts.length < 2) {
      throw new IllegalArgumentException(
          "The aggregation \"" + request + "\" needs a column, as in sum:price.");
    }
    return new Request(parts[0], aggregate(parts[0]), file.values(parts[1], switch (parts[0]) {
      case "count", "nunique" -> Use.COUNTING;
      case "min", "max" -> Use.COMPARING;
      default -> Use.ARITHMETIC;
    }));
  }

  private static UnaryOperator<Expr> aggregate(String kind) {
    return switch (kind) {
      case "sum" -> Expr::sum;
      case "mean" -> Expr::mean;
      case "min" -> Expr::min;
      case "max" -> Expr::max;
      case "count" -> values -> Expr.count(values);
      case "nunique" -> Expr::countDistinct;
      case "median" -> Expr::median;
      case "variance" -> Expr::variance;
      case "stddev" -> Expr::stddev;
      default -> throw new IllegalArgumentException(
          "There is no aggregation \"" + kind + "\". Use one of: " + KINDS);
    };
  }

  private static Type typeOf(Query oneColumn) {
    return oneColumn.schema().get(0).getType();
  }

  private void add(Request request) {
    Expr values = request.values;
    DType type = typeOf(rows.select(values)).getDType();
    if (type.equals(DType.BOOL8) && request.kind.matches("sum|mean|median|variance|stddev")) {
      values = values.cast(Type.INT);
    }
    if (request.kind.equals("mean") && type.isDecimalType()) {
      // A decimal's mean is already rounded, and must not be rounded twice.
      int sum = column(values.sum());
      int count = column(Expr.count(values));
      cells.add(row -> row.get(sum) instanceof BigDecimal total
          ? total.divide(BigDecimal.valueOf((Long) row.get(count)), places, RoundingMode.HALF_UP)
          : null);
      return;
    }
    boolean isWide = request.kind.equals("sum") && type.equals(DType.INT64);
    Expr result = request.aggregate.apply(isWide ? values.cast(WIDE) : values);
    DType given = typeOf(rows.aggregate(result)).getDType();
    boolean isFloat = given.equals(DType.FLOAT32) || given.equals(DType.FLOAT64);
    boolean hasMoreDigits = isFloat || given.isDecimalType() && -given.getScale() > places;
    int shown = column(hasMoreDigits ? result.round(places) : result);
    cells.add(row -> row.get(shown));
  }

  /** Adds a result, and returns its place in a row. */
  private int column(Expr result) {
    results.add(result.as("result " + results.size()));
    return keys.size() + results.size() - 1;
  }
}
