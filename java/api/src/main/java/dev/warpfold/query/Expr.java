package dev.warpfold.query;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;

/**
 * An immutable expression over named columns. It is checked, and given its type, by the query that
 * takes it. Types, nulls and errors are those of Spark in ANSI mode.
 *
 * <p>A parameter of type {@code Object} takes an expression, or any value that {@link #lit} does.
 * So a string there is text, and not the name of a column.
 */
public final class Expr {
  private static final int MOST_NODES = 100_000;
  private static final int MOST_DEPTH = 1_000;

  final List<Object> node;
  private final List<Expr> arguments;
  private final long size;
  private final int depth;

  private Expr(List<Object> head, List<Expr> arguments) {
    this.size = 1 + arguments.stream().mapToLong(argument -> argument.size).sum();
    this.depth = 1 + arguments.stream().mapToInt(argument -> argument.depth).max().orElse(0);
    if (size > MOST_NODES || depth > MOST_DEPTH) {
      throw new IllegalArgumentException("an expression has " + size + " nodes and is " + depth
          + " deep; the limits are " + MOST_NODES + " and " + MOST_DEPTH);
    }
    this.arguments = arguments;
    this.node = new ArrayList<>(head);
    arguments.forEach(argument -> node.add(argument.node));
  }

  private static Expr call(String name, List<?> arguments) {
    List<Expr> exprs = new ArrayList<>();
    arguments.forEach(value -> exprs.add(value instanceof Expr ? (Expr) value : lit(value)));
    return new Expr(Wire.node("call", name), exprs);
  }

  private Expr apply(String name, Object... others) {
    return call(name, Wire.join(List.of(this), Arrays.asList(others)));
  }

  static Expr[] cols(String[] names, String role) {
    return Checks.listOf(names, role).stream().map(Expr::col).toArray(Expr[]::new);
  }

  static List<Object> nodes(Expr[] exprs, String role) {
    List<Object> nodes = new ArrayList<>();
    Checks.listOf(exprs, role).forEach(expr -> nodes.add(expr.node));
    return nodes;
  }

  /** Returns a column. Its name may be given in another case, unless that is ambiguous. */
  public static Expr col(String name) {
    return new Expr(Wire.node("column", Checks.notNull(name, "name")), List.of());
  }

  /**
   * Returns a constant: a boxed primitive other than a character, or a {@code String}, {@code
   * byte[]}, {@code BigDecimal}, {@code BigInteger}, {@code LocalDate}, {@code LocalDateTime},
   * {@code Instant} or {@code Duration}. Times are cut to microseconds.
   */
  public static Expr lit(Object value) {
    return new Expr(Literals.of(value), List.of());
  }

  /** Returns a null of this type. */
  public static Expr nullOf(Type type) {
    return new Expr(Literals.of(Checks.notNull(type, "type"), null), List.of());
  }

  /** Returns the value where the condition is true, and else null. Only rows that take it fail. */
  public static Expr when(Expr condition, Object value) {
    return Checks.notNull(condition, "condition").apply("case", value);
  }

  /** Adds a branch to {@link #when(Expr, Object)}. */
  public Expr orWhen(Expr condition, Object value) {
    return withBranch(Checks.notNull(condition, "condition"), value);
  }

  /** Ends {@link #when(Expr, Object)} with the value of the rows that take no branch. */
  public Expr otherwise(Object value) {
    return withBranch(value);
  }

  private Expr withBranch(Object... more) {
    if (!node.get(0).equals("call") || !node.get(1).equals("case") || arguments.size() % 2 != 0) {
      throw new IllegalStateException("a branch can only follow when() or orWhen()");
    }
    return call("case", Wire.join(arguments, Arrays.asList(more)));
  }

  /** Names its column. */
  public Expr as(String name) {
    return new Expr(Wire.node("alias", Checks.notNull(name, "name")), List.of(this));
  }

  /** Converts among numbers and booleans, among dates and timestamps, or text and bytes. */
  public Expr cast(Type type) {
    return new Expr(Wire.node("cast", Checks.notNull(type, "type").node), List.of(this));
  }

  /** For an order: ascending with nulls first, which is the default. */
  public Expr asc() {
    return ordered(false, true);
  }

  /** For an order: descending with nulls last. */
  public Expr desc() {
    return ordered(true, false);
  }

  /** For an order: the same direction, with nulls first. */
  public Expr nullsFirst() {
    return ordered(isOrdered() && (Boolean) node.get(1), true);
  }

  /** For an order: the same direction, with nulls last. */
  public Expr nullsLast() {
    return ordered(isOrdered() && (Boolean) node.get(1), false);
  }

  private boolean isOrdered() {
    return node.get(0).equals("ordered");
  }

  private Expr ordered(boolean descending, boolean nullsFirst) {
    List<Expr> key = isOrdered() ? arguments : List.of(this);
    return new Expr(Wire.node("ordered", descending, nullsFirst), key);
  }

  /**
   * Computes this aggregate or window function for each row. The query sorts for it, so its rows
   * then come in the window's order.
   */
  public Expr over(Window window) {
    List<Expr> all = new ArrayList<>(List.of(this));
    all.addAll(Checks.notNull(window, "window").keys);
    all.addAll(window.order);
    return new Expr(Wire.node("over", window.keys.size(), window.frame), all);
  }

  /** Whether it is one of these. Null if it is null, or is not found and one of them is null. */
  public Expr in(Object... values) {
    return apply("in", Checks.notNull(values, "values"));
  }

  /** Like {@link #in(Object...)}. */
  public Expr in(Collection<?> values) {
    return in(Checks.notNull(values, "values").toArray());
  }

  /** The aggregate that counts the values that are not null. */
  public static Expr count(Expr value) {
    return Checks.notNull(value, "value").apply("count");
  }

  /** The aggregate that counts rows. */
  public static Expr count() {
    return call("count", List.of());
  }

  /** A row's place in its window's order, from 1. */
  public static Expr rowNumber() {
    return call("row_number", List.of());
  }

  /** The place of the first row that ties with this one in its window's order. */
  public static Expr rank() {
    return call("rank", List.of());
  }

  /** Like {@link #rank}, with no gaps after ties. */
  public static Expr denseRank() {
    return call("dense_rank", List.of());
  }

  /** The rank less one, over the rows of the partition less one. */
  public static Expr percentRank() {
    return call("percent_rank", List.of());
  }

  /** The first that is not null. */
  public static Expr coalesce(Object... values) {
    return call("coalesce", Arrays.asList(Checks.notNull(values, "values")));
  }

  /** The least that is not null. */
  public static Expr least(Object... values) {
    return call("least", Arrays.asList(Checks.notNull(values, "values")));
  }

  /** The greatest that is not null. */
  public static Expr greatest(Object... values) {
    return call("greatest", Arrays.asList(Checks.notNull(values, "values")));
  }

  /** Texts end to end; null if any is. */
  public static Expr concat(Object... values) {
    return call("concat", Arrays.asList(Checks.notNull(values, "values")));
  }

  /** A struct whose fields are named as columns would be. */
  public static Expr struct(Object... values) {
    return call("struct", Arrays.asList(Checks.notNull(values, "values")));
  }

  /** Spark's 32-bit Murmur3 hash. */
  public static Expr hash(Object... values) {
    return call("hash", Arrays.asList(Checks.notNull(values, "values")));
  }

  /** Spark's 64-bit xxHash. */
  public static Expr xxhash64(Object... values) {
    return call("xxhash64", Arrays.asList(Checks.notNull(values, "values")));
  }

  /** Adds numbers, or an interval to a time. */
  public Expr plus(Object other) {
    return apply("+", other);
  }

  /** Subtracts numbers, or times and intervals. */
  public Expr minus(Object other) {
    return apply("-", other);
  }

  /** Multiplies. */
  public Expr times(Object other) {
    return apply("*", other);
  }

  /** Gives a decimal of decimals, and a double of other numbers. */
  public Expr divide(Object other) {
    return apply("/", other);
  }

  /** The quotient of integers or decimals, cut to a long. */
  public Expr div(Object other) {
    return apply("div", other);
  }

  /** The remainder, which has this value's sign. */
  public Expr mod(Object other) {
    return apply("%", other);
  }

  /** The remainder, with the divisor added if it was negative. */
  public Expr pmod(Object other) {
    return apply("pmod", other);
  }

  /** Changes the sign. */
  public Expr negate() {
    return apply("negate");
  }

  /** Drops the sign. */
  public Expr abs() {
    return apply("abs");
  }

  /** Rounds to this many places after the point, with ties away from zero. */
  public Expr round(int places) {
    return apply("round", places);
  }

  /** Like {@link #round}, with ties to the even digit. */
  public Expr bround(int places) {
    return apply("bround", places);
  }

  /** Rounds down to a whole number. */
  public Expr floor() {
    return apply("floor");
  }

  /** Rounds up to a whole number. */
  public Expr ceil() {
    return apply("ceil");
  }

  /** The square root. */
  public Expr sqrt() {
    return apply("sqrt");
  }

  /** Raises e to this power. */
  public Expr exp() {
    return apply("exp");
  }

  /** The natural logarithm; null unless this is positive. */
  public Expr log() {
    return apply("log");
  }

  /** The logarithm to base 10; null unless this is positive. */
  public Expr log10() {
    return apply("log10");
  }

  /** The natural logarithm of one more than this. */
  public Expr log1p() {
    return apply("log1p");
  }

  /** Raises this to a power, as a double. */
  public Expr power(Object exponent) {
    return apply("power", exponent);
  }

  /** Whether they are equal. Any comparison with a null is null. */
  public Expr eq(Object other) {
    return apply("=", other);
  }

  /** Whether they differ. */
  public Expr ne(Object other) {
    return apply("!=", other);
  }

  /** Whether this is less. */
  public Expr lt(Object other) {
    return apply("<", other);
  }

  /** Whether this is less or equal. */
  public Expr le(Object other) {
    return apply("<=", other);
  }

  /** Whether this is greater. */
  public Expr gt(Object other) {
    return apply(">", other);
  }

  /** Whether this is greater or equal. */
  public Expr ge(Object other) {
    return apply(">=", other);
  }

  /** Whether they are equal or both null. */
  public Expr eqNullSafe(Object other) {
    return apply("<=>", other);
  }

  /** Whether it lies between these, both included. */
  public Expr between(Object least, Object most) {
    return apply("between", least, most);
  }

  /** Whether both are true. The other can fail only where this is not false. */
  public Expr and(Object other) {
    return apply("and", other);
  }

  /** Whether either is true. The other can fail only where this is not true. */
  public Expr or(Object other) {
    return apply("or", other);
  }

  /** Whether it is false. */
  public Expr not() {
    return apply("not");
  }

  /** Whether it is null. */
  public Expr isNull() {
    return apply("is_null");
  }

  /** Whether it has a value. */
  public Expr isNotNull() {
    return apply("is_not_null");
  }

  /** Whether it is NaN; false of a null. */
  public Expr isNan() {
    return apply("is_nan");
  }

  /** The bits that are set in both. */
  public Expr bitAnd(Object other) {
    return apply("&", other);
  }

  /** The bits that are set in either. */
  public Expr bitOr(Object other) {
    return apply("|", other);
  }

  /** The bits that differ. */
  public Expr bitXor(Object other) {
    return apply("^", other);
  }

  /** Flips each bit. */
  public Expr bitNot() {
    return apply("bit_not");
  }

  /** The number of set bits of an integer, as a long has them. */
  public Expr bitCount() {
    return apply("bit_count");
  }

  /** Shifts an int or a long to the left. */
  public Expr shiftLeft(Object bits) {
    return apply("shift_left", bits);
  }

  /** Shifts to the right, keeping the sign. */
  public Expr shiftRight(Object bits) {
    return apply("shift_right", bits);
  }

  /** Shifts to the right, bringing in zeros. */
  public Expr shiftRightUnsigned(Object bits) {
    return apply("shift_right_unsigned", bits);
  }

  /** Matches text: {@code _} is one character, {@code %} any number, and a backslash escapes. */
  public Expr like(String pattern) {
    return apply("like", pattern);
  }

  /** Whether the text starts with another. */
  public Expr startsWith(Object start) {
    return apply("starts_with", start);
  }

  /** Whether the text ends with another. */
  public Expr endsWith(Object end) {
    return apply("ends_with", end);
  }

  /** Whether the text holds another. */
  public Expr contains(Object part) {
    return apply("contains", part);
  }

  /** The number of characters, or of the bytes of a binary. */
  public Expr length() {
    return apply("length");
  }

  /** Part of a text. The position counts from 1, or from the end if it is negative. */
  public Expr substring(Object position, Object length) {
    return apply("substring", position, length);
  }

  /** Drops the spaces at both ends. */
  public Expr trim() {
    return apply("trim");
  }

  /** Drops the spaces at the start. */
  public Expr ltrim() {
    return apply("ltrim");
  }

  /** Drops the spaces at the end. */
  public Expr rtrim() {
    return apply("rtrim");
  }

  /** A field of a struct. */
  public Expr field(String name) {
    return apply("field", name);
  }

  /** The year of a date or timestamp. */
  public Expr year() {
    return apply("year");
  }

  /** The quarter of the year, from 1. */
  public Expr quarter() {
    return apply("quarter");
  }

  /** The month, from 1. */
  public Expr month() {
    return apply("month");
  }

  /** The ISO week of the year. */
  public Expr week() {
    return apply("week");
  }

  /** The day of the month. */
  public Expr day() {
    return apply("day");
  }

  /** The day of the year, from 1. */
  public Expr dayOfYear() {
    return apply("day_of_year");
  }

  /** The day of the week, from 1 for Sunday. */
  public Expr dayOfWeek() {
    return apply("day_of_week");
  }

  /** The hour of the day. */
  public Expr hour() {
    return apply("hour");
  }

  /** The minute of the hour. */
  public Expr minute() {
    return apply("minute");
  }

  /** The whole seconds past the minute. */
  public Expr second() {
    return apply("second");
  }

  /** The date this many days later. */
  public Expr dateAdd(Object days) {
    return apply("date_add", days);
  }

  /** The date this many days earlier. */
  public Expr dateSub(Object days) {
    return apply("date_sub", days);
  }

  /** The days from another date to this one. */
  public Expr dateDiff(Object start) {
    return apply("date_diff", start);
  }

  /** The date on which the "year", "quarter", "month" or "week" starts. */
  public Expr trunc(String unit) {
    return apply("trunc", unit);
  }

  /** The timestamp at which a unit starts, from "year" down to "millisecond". */
  public Expr dateTrunc(String unit) {
    return apply("date_trunc", unit);
  }

  /** The whole seconds from 1970 to a timestamp. */
  public Expr unixSeconds() {
    return apply("unix_seconds");
  }

  /** The timestamp that is this many seconds after 1970. */
  public Expr timestampSeconds() {
    return apply("timestamp_seconds");
  }

  /** The aggregate that counts the distinct values that are not null. */
  public Expr countDistinct() {
    return apply("count_distinct");
  }

  /** The total of the values: a long, a double, or a decimal with 10 more digits. */
  public Expr sum() {
    return apply("sum");
  }

  /** The mean of the values: a double, or a decimal with 4 more places. */
  public Expr mean() {
    return apply("mean");
  }

  /** The least value. */
  public Expr min() {
    return apply("min");
  }

  /** The greatest value. */
  public Expr max() {
    return apply("max");
  }

  /** The value of the first row, which may be null. */
  public Expr first() {
    return apply("first");
  }

  /** The value of the last row, which may be null. */
  public Expr last() {
    return apply("last");
  }

  /** Whether any value is true. */
  public Expr any() {
    return apply("any");
  }

  /** Whether every value is true. */
  public Expr all() {
    return apply("all");
  }

  /** The variance of a sample; null for one value. */
  public Expr variance() {
    return apply("variance");
  }

  /** The variance of a population. */
  public Expr variancePop() {
    return apply("variance_pop");
  }

  /** The standard deviation of a sample; null for one value. */
  public Expr stddev() {
    return apply("stddev");
  }

  /** The standard deviation of a population. */
  public Expr stddevPop() {
    return apply("stddev_pop");
  }

  /** The skewness of a population. */
  public Expr skewness() {
    return apply("skewness");
  }

  /** The excess kurtosis of a population. */
  public Expr kurtosis() {
    return apply("kurtosis");
  }

  /** The sample covariance, over the rows in which neither is null. */
  public Expr covariance(Expr other) {
    return apply("covariance", other);
  }

  /** The covariance of a population. */
  public Expr covariancePop(Expr other) {
    return apply("covariance_pop", other);
  }

  /** Pearson's correlation. It is null unless the values of each side differ. */
  public Expr correlation(Expr other) {
    return apply("correlation", other);
  }

  /** The slope of the least-squares line of this on {@code x}; null unless {@code x} varies. */
  public Expr regrSlope(Expr x) {
    return apply("regr_slope", x);
  }

  /** Where that line meets x = 0. */
  public Expr regrIntercept(Expr x) {
    return apply("regr_intercept", x);
  }

  /** The squared correlation, or 1 if this is constant; null unless {@code x} varies. */
  public Expr regrR2(Expr x) {
    return apply("regr_r2", x);
  }

  /** The sum of the squared distances of {@code x} from its mean, where neither is null. */
  public Expr regrSxx(Expr x) {
    return apply("regr_sxx", x);
  }

  /** The same for this. */
  public Expr regrSyy(Expr x) {
    return apply("regr_syy", x);
  }

  /** The sum of the products of those distances. */
  public Expr regrSxy(Expr x) {
    return apply("regr_sxy", x);
  }

  /** The mean of {@code x}, where neither is null. */
  public Expr regrAvgX(Expr x) {
    return apply("regr_avgx", x);
  }

  /** The mean of this, where neither is null. */
  public Expr regrAvgY(Expr x) {
    return apply("regr_avgy", x);
  }

  /** The rows in which neither is null. */
  public Expr regrCount(Expr x) {
    return apply("regr_count", x);
  }

  /** The value in the first row with the smallest order that is not null. */
  public Expr minBy(Expr order) {
    return apply("min_by", order);
  }

  /** The value in the first row with the largest order. */
  public Expr maxBy(Expr order) {
    return apply("max_by", order);
  }

  /** The commonest value that is not null, or the smallest of several. */
  public Expr mode() {
    return apply("mode");
  }

  /** A list of the {@code k} largest values, descending. */
  public Expr topK(int k) {
    return apply("top_k", k);
  }

  /** A list of the {@code k} smallest values, ascending. */
  public Expr bottomK(int k) {
    return apply("bottom_k", k);
  }

  /** Spark's {@code approx_count_distinct}, with an {@code rsd} from 0.00217 to 0.391. */
  public Expr approxNunique(double rsd) {
    return apply("approx_nunique", rsd);
  }

  /** One of n values, whose rank is within {@code n / accuracy} of {@code ceil(fraction * n)}. */
  public Expr approxQuantile(double fraction, int accuracy) {
    return apply("approx_quantile", fraction, accuracy);
  }

  /** The exact median, as a double. */
  public Expr median() {
    return apply("median");
  }

  /** The exact quantile at a fraction from 0 to 1, interpolated. */
  public Expr quantile(double fraction) {
    return apply("quantile", fraction);
  }

  /** The values that are not null, in the order of their rows. */
  public Expr collectList() {
    return apply("collect_list");
  }

  /** The distinct values that are not null. */
  public Expr collectSet() {
    return apply("collect_set");
  }

  /** The value this many rows later in a window, or null. */
  public Expr lead(int rows) {
    return apply("lead", rows);
  }

  /** The value this many rows later in a window, if there is such a row. */
  public Expr lead(int rows, Object otherwise) {
    return apply("lead", rows, otherwise);
  }

  /** The value this many rows earlier in a window, or null. */
  public Expr lag(int rows) {
    return apply("lag", rows);
  }

  /** The value this many rows earlier in a window, if there is such a row. */
  public Expr lag(int rows, Object otherwise) {
    return apply("lag", rows, otherwise);
  }

  /** Returns what its column is called. */
  @Override
  public String toString() {
    Access.requireLibrary();
    return NativePlans.describe(Wire.write(node));
  }
}
