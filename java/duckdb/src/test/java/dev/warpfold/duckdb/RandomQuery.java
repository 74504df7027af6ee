package dev.warpfold.duckdb;

import static dev.warpfold.query.Expr.col;
import static dev.warpfold.query.Expr.lit;

import dev.warpfold.query.Expr;
import dev.warpfold.query.Join;
import dev.warpfold.query.Query;
import dev.warpfold.query.Type;
import dev.warpfold.query.Window;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A random query, built side by side in SQL. Its values are exact and stay small, so that neither
 * engine overflows, and no key or order depends on a float's last bits.
 */
final class RandomQuery {
  enum Sort { INTEGER, DECIMAL, TEXT }

  /** One expression in both languages. */
  record Term(Expr expr, String sql, Sort sort) {
    Term map(Function<Expr, Expr> function, String format, Sort result) {
      return new Term(function.apply(expr), format.formatted(sql), result);
    }
  }

  private static final List<String> WORDS = List.of("", "a", "ab", "b", "bé", "ca");

  private final Random random;
  private final Query source;
  private final String table;
  private final List<Term> sourceColumns;
  private List<Term> columns;
  private int names;
  Query query;
  String sql;

  RandomQuery(Random random, Query source, String table, List<Term> columns) {
    this.random = random;
    this.source = source;
    this.table = table;
    this.sourceColumns = columns;
    this.query = source;
    this.columns = columns;
    sql = "SELECT " + join(columns) + " FROM " + table;
    for (int steps = 1 + random.nextInt(5); steps > 0; steps--) {
      switch (random.nextInt(10)) {
        case 0, 1 -> filter();
        case 2 -> add(value(pick(List.of(Sort.values())), 2));
        case 3, 4 -> aggregate();
        case 5 -> window();
        case 6 -> distinct();
        case 7, 8 -> joinSource();
        default -> sortAndLimit(random.nextInt(400));
      }
    }
    finishInexactly();
  }

  static Term column(String name, Sort sort) {
    return new Term(col(name), name, sort);
  }

  static String word(Random random) {
    return WORDS.get(random.nextInt(WORDS.size()));
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static String join(List<Term> terms) {
    return terms.stream().map(Term::sql).collect(Collectors.joining(", "));
  }

  private static Expr[] exprs(List<Term> terms) {
    return terms.stream().map(Term::expr).toArray(Expr[]::new);
  }

  private Term literal(Sort sort) {
    long number = random.nextInt(21) - 10;
    String word = word(random);
    return switch (sort) {
      case INTEGER -> new Term(lit(number), "(" + number + ")::BIGINT", sort);
      case DECIMAL ->
          new Term(lit(BigDecimal.valueOf(number, 1)), "(" + number / 10.0 + ")", sort);
      case TEXT -> new Term(lit(word), "'" + word + "'", sort);
    };
  }

  private Term value(Sort sort, int depth) {
    List<Term> known = columns.stream().filter(column -> column.sort == sort).toList();
    if (depth == 0) {
      return known.isEmpty() || random.nextInt(8) == 0 ? literal(sort) : pick(known);
    }
    Term a = value(sort, random.nextInt(depth));
    Term b = value(sort, random.nextInt(depth));
    int choice = random.nextInt(5);
    if (choice == 0) {
      Term test = condition(depth - 1);
      return new Term(Expr.when(test.expr, a.expr).otherwise(b.expr),
          "CASE WHEN %s THEN %s ELSE %s END".formatted(test.sql, a.sql, b.sql), sort);
    } else if (choice == 1) {
      return a.map(x -> Expr.coalesce(x, b.expr), "coalesce(%s, " + escaped(b) + ")", sort);
    } else if (sort == Sort.TEXT) {
      return choice == 2
          ? a.map(x -> x.substring(2, 2), "substring(%s, 2, 2)", sort)
          : a.map(x -> Expr.concat(x, b.expr), "(%s || " + escaped(b) + ")", sort);
    } else if (choice == 2) {
      return a.map(x -> x.minus(b.expr), "(%s - " + escaped(b) + ")", sort);
    } else if (choice == 3) {
      return a.map(x -> x.abs().times(3), "(abs(%s) * 3)", sort);
    }
    return sort == Sort.INTEGER
        ? a.map(x -> x.mod(4), "(%s %% 4)", sort)
        : a.map(x -> x.round(1), "round(%s, 1)", sort);
  }

  private static String escaped(Term term) {
    return term.sql.replace("%", "%%");
  }

  /** Its sort is never used. */
  private Term condition(int depth) {
    Sort sort = pick(List.of(Sort.values()));
    Term a = value(sort, depth);
    Term b = value(sort, 0);
    return switch (random.nextInt(depth > 0 ? 7 : 5)) {
      case 0 -> a.map(x -> x.le(b.expr), "(%s <= " + escaped(b) + ")", sort);
      case 1 -> a.map(x -> x.ne(b.expr), "(%s <> " + escaped(b) + ")", sort);
      case 2 -> a.map(x -> x.ge(b.expr), "(%s >= " + escaped(b) + ")", sort);
      case 3 -> a.map(Expr::isNotNull, "(%s IS NOT NULL)", sort);
      case 4 -> a.map(x -> x.in(b.expr).not(), "(%s NOT IN (" + escaped(b) + "))", sort);
      default -> {
        Term other = condition(0);
        yield random.nextBoolean()
            ? condition(0).map(x -> x.or(other.expr), "(%s OR " + escaped(other) + ")", sort)
            : condition(0).map(x -> x.and(other.expr), "(%s AND " + escaped(other) + ")", sort);
      }
    };
  }

  private void filter() {
    Term condition = condition(1);
    query = query.filter(condition.expr);
    sql = "SELECT * FROM (" + sql + ") WHERE " + condition.sql;
  }

  /** Adds its column to {@code into}. A cast keeps the digits of a decimal from growing. */
  private Term named(Term term, List<Term> into) {
    String name = "c" + names++;
    into.add(column(name, term.sort));
    Term cast = switch (term.sort) {
      case DECIMAL -> term.map(x -> x.cast(Type.decimal(24, 2)), "(%s)::DECIMAL(24, 2)", term.sort);
      case INTEGER -> term.map(x -> x.cast(Type.LONG), "(%s)::BIGINT", term.sort);
      default -> term;
    };
    return cast.map(x -> x.as(name), "%s AS " + name, term.sort);
  }

  private void add(Term term) {
    List<Term> selected = new ArrayList<>(columns);
    columns = new ArrayList<>(columns);
    selected.add(named(term, columns));
    query = query.select(exprs(selected));
    sql = "SELECT " + join(selected) + " FROM (" + sql + ")";
  }

  /** Joins a few of the source's rows under other names, so that the result stays small. */
  private void joinSource() {
    List<Term> left = columns;
    List<Term> right = new ArrayList<>();
    columns = sourceColumns;
    List<Term> order = totalOrder();
    List<Term> renamed = columns.stream().map(column -> named(column, right)).toList();
    Term kept = condition(0);
    int rows = random.nextInt(12);
    Query other = source.filter(kept.expr).orderBy(exprs(order)).limit(rows).select(exprs(renamed));
    String otherSql = "(SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d)"
        .formatted(join(renamed), table, kept.sql, join(order), rows);

    int kind = random.nextInt(8);
    String flag = "c" + names++;
    Join how = List.of(Join.inner(), Join.left(), Join.right(), Join.full(), Join.semi(),
        Join.anti(), Join.exists(flag), Join.nullAwareAnti()).get(kind);
    boolean nullsEqual = kind < 7 && random.nextInt(4) == 0;
    List<String> tests = new ArrayList<>();
    Term ours = null;
    Term theirs = null;
    for (int keys = kind == 7 ? 1 : 1 + random.nextInt(2); keys > 0; keys--) {
      Sort sort = pick(left).sort;
      columns = left;
      ours = value(sort, random.nextInt(2));
      columns = right;
      theirs = value(sort == Sort.DECIMAL && random.nextInt(4) == 0 ? Sort.INTEGER : sort, 0);
      how = how.on(ours.expr, theirs.expr);
      String equals = nullsEqual ? " IS NOT DISTINCT FROM " : " = ";
      tests.add("(" + ours.sql + equals + theirs.sql + ")");
    }
    columns = new ArrayList<>(left);
    columns.addAll(right);
    if (kind < 7 && random.nextBoolean()) {
      Term condition = condition(0);
      how = how.matching(condition.expr);
      tests.add(condition.sql);
    }
    how = nullsEqual ? how.nullsEqual() : how;
    query = query.join(other, kind < 7 && random.nextInt(3) == 0 ? how.buildingLeft() : how);

    String on = String.join(" AND ", tests);
    String exists = "EXISTS (SELECT 1 FROM " + otherSql + " WHERE " + on + ")";
    String from = " FROM (" + sql + ") ";
    columns = kind < 4 ? columns : new ArrayList<>(left);
    sql = switch (kind) {
      case 4 -> "SELECT *" + from + "WHERE " + exists;
      case 5 -> "SELECT *" + from + "WHERE NOT " + exists;
      case 6 -> "SELECT *, (" + exists + ")::BIGINT AS " + flag + from;
      case 7 -> "SELECT *" + from + "WHERE " + ours.sql + " NOT IN (SELECT " + theirs.sql
          + " FROM " + otherSql + ")";
      default -> "SELECT *" + from + List.of("INNER", "LEFT", "RIGHT", "FULL").get(kind) + " JOIN "
          + otherSql + " ON " + on;
    };
    if (kind == 6) {
      query = query.withColumn(flag, col(flag).cast(Type.LONG));
      columns.add(column(flag, Sort.INTEGER));
    }
  }

  private Term exactAggregate(boolean inWindow) {
    Term any = value(pick(List.of(Sort.values())), random.nextInt(2));
    Term number = value(pick(List.of(Sort.INTEGER, Sort.DECIMAL)), random.nextInt(2));
    return switch (random.nextInt(inWindow ? 6 : 7)) {
      case 0 -> new Term(Expr.count(), "count(*)", Sort.INTEGER);
      case 1 -> any.map(x -> Expr.count(x), "count(%s)", Sort.INTEGER);
      case 2 -> any.map(Expr::min, "min(%s)", any.sort);
      case 3 -> any.map(Expr::max, "max(%s)", any.sort);
      case 4, 5 -> number.map(Expr::sum, "sum(%s)", number.sort);
      default -> any.map(Expr::countDistinct, "count(DISTINCT %s)", Sort.INTEGER);
    };
  }

  private void aggregate() {
    List<Term> outputs = new ArrayList<>();
    List<Term> keys = new ArrayList<>();
    List<Term> results = new ArrayList<>();
    for (int left = pick(List.of(0, 1, 1, 2, 2, 3)); left > 0; left--) {
      keys.add(named(random.nextBoolean() ? pick(columns) : value(Sort.INTEGER, 1), outputs));
    }
    for (int left = 1 + random.nextInt(4); left > 0; left--) {
      results.add(named(exactAggregate(false), outputs));
    }
    group(keys, results);
    columns = outputs;
  }

  private void group(List<Term> keys, List<Term> results) {
    query = query.groupBy(exprs(keys)).aggregate(exprs(results));
    StringBuilder by = new StringBuilder();
    for (int i = 1; i <= keys.size(); i++) {
      by.append(i == 1 ? " GROUP BY " : ", ").append(i);
    }
    sql = "SELECT " + (keys.isEmpty() ? "" : join(keys) + ", ") + join(results)
        + " FROM (" + sql + ")" + by;
  }

  private void distinct() {
    columns = List.copyOf(columns.subList(random.nextInt(columns.size()), columns.size()));
    query = query.select(exprs(columns)).distinct();
    sql = "SELECT DISTINCT " + join(columns) + " FROM (" + sql + ")";
  }

  private Term directed(Term key) {
    return switch (random.nextInt(4)) {
      case 0 -> key.map(Expr::asc, "%s NULLS FIRST", key.sort);
      case 1 -> key.map(Expr::nullsLast, "%s NULLS LAST", key.sort);
      case 2 -> key.map(Expr::desc, "%s DESC NULLS LAST", key.sort);
      default -> key.map(x -> x.desc().nullsFirst(), "%s DESC NULLS FIRST", key.sort);
    };
  }

  /** Rows that tie in it are equal, so no answer depends on which comes first. */
  private List<Term> totalOrder() {
    List<Term> order = new ArrayList<>(List.of(pick(columns)));
    order.addAll(columns);
    return order.stream().map(this::directed).toList();
  }

  private void window() {
    Term key = pick(columns);
    int kind = random.nextInt(7);
    List<Term> order = kind < 3 ? totalOrder() : List.of(directed(pick(columns)));
    boolean hasKey = random.nextInt(4) > 0;
    Window window = (hasKey ? Window.partitionBy(key.expr) : Window.all()).orderBy(exprs(order));
    String over = (hasKey ? "PARTITION BY " + key.sql : "") + " ORDER BY " + join(order);
    Term shifted = pick(columns);
    Term function = switch (kind) {
      case 0 -> new Term(Expr.rowNumber(), "row_number()", Sort.INTEGER);
      case 1 -> shifted.map(x -> x.lag(2), "lag(%s, 2)", shifted.sort);
      case 3 -> new Term(Expr.rank(), "rank()", Sort.INTEGER);
      case 4 -> new Term(Expr.denseRank(), "dense_rank()", Sort.INTEGER);
      default -> exactAggregate(true);
    };
    if (kind == 2) {
      int start = random.nextInt(5);
      int end = random.nextInt(start + 1);
      window = window.rowsBetween(-start, -end);
      over += " ROWS BETWEEN " + start + " PRECEDING AND " + end + " PRECEDING";
    }
    add(new Term(function.expr.over(window), function.sql + " OVER (" + over + ")", function.sort));
  }

  private void sortAndLimit(int rows) {
    List<Term> order = totalOrder();
    query = query.orderBy(exprs(order)).limit(rows);
    sql = "SELECT * FROM (" + sql + ") ORDER BY " + join(order) + " LIMIT " + rows;
  }

  /** Puts the rows in order, at times after the aggregates that give doubles. */
  private void finishInexactly() {
    if (random.nextInt(3) == 0) {
      Term x = value(Sort.INTEGER, 0);
      List<Term> outputs = new ArrayList<>();
      group(List.of(named(pick(columns), outputs)), List.of(
          x.map(Expr::mean, "avg(%s)", x.sort),
          x.map(Expr::variance, "var_samp(%s)", x.sort),
          x.map(Expr::stddevPop, "stddev_pop(%s)", x.sort),
          x.map(of -> of.quantile(0.25), "quantile_cont(%s, 0.25)", x.sort)));
      columns = outputs;
    }
    List<Term> order = totalOrder();
    query = query.orderBy(exprs(order));
    sql = "SELECT * FROM (" + sql + ") ORDER BY " + join(order);
  }
}
