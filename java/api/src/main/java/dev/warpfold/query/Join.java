package dev.warpfold.query;

import java.util.List;

/**
 * How {@link Query#join(Query, Join)} joins two queries: a kind, keys, and perhaps a condition. It
 * is immutable. Without keys, each row matches all the other side's. As in a group-by, all NaNs are
 * one key, and so are the two zeros.
 *
 * <pre>{@code
 * orders.join(customers, Join.left().on("customer", "id").matching(col("day").ge(col("since"))))
 * }</pre>
 */
public final class Join {
  private final List<Object> kind;
  private final List<Object> keys;
  private final Expr condition;
  private final boolean nullsEqual;
  private final String built;

  private Join(
      List<Object> kind, List<Object> keys, Expr condition, boolean nullsEqual, String built) {
    this.kind = kind;
    this.keys = keys;
    this.condition = condition;
    this.nullsEqual = nullsEqual;
    this.built = built;
  }

  private static Join of(String kind, Object... parts) {
    return new Join(Wire.node(kind, parts), List.of(), null, false, null);
  }

  /** Has each pair of rows that match. */
  public static Join inner() {
    return of("inner");
  }

  /** Has each pair, and each left row that has no match, beside nulls. */
  public static Join left() {
    return of("left");
  }

  /** Has each pair, and each right row that has no match, beside nulls. */
  public static Join right() {
    return of("right");
  }

  /** Has each pair, and each row of either side that has no match, beside nulls. */
  public static Join full() {
    return of("full");
  }

  /** Has the left rows that have a match. */
  public static Join semi() {
    return of("semi");
  }

  /** Has the left rows that have no match. */
  public static Join anti() {
    return of("anti");
  }

  /** Is SQL's {@code NOT IN}, in which a null may be equal to anything. It takes one key. */
  public static Join nullAwareAnti() {
    return of("null_aware_anti");
  }

  /** Has each left row, and a boolean column of this name that says whether it has a match. */
  public static Join exists(String name) {
    return of("exists", Checks.notNull(name, "name"));
  }

  /** Adds a key: a column of the left that must equal one of the right. */
  public Join on(String left, String right) {
    return on(Expr.col(left), Expr.col(right));
  }

  /** Adds a key: a value of the left rows that must equal one of the right's. */
  public Join on(Expr left, Expr right) {
    return withKey(
        Wire.node("on", Checks.notNull(left, "left").node, Checks.notNull(right, "right").node));
  }

  /** Adds keys that have these names on both sides. The result has each once. */
  public Join using(String... names) {
    Join join = this;
    for (String name : Checks.listOf(names, "names")) {
      join = join.withKey(Wire.node("using", name));
    }
    return join;
  }

  private Join withKey(List<Object> key) {
    return new Join(kind, Wire.join(keys, List.of(key)), condition, nullsEqual, built);
  }

  /** Lets rows with equal keys match only if this is true too. It may read both sides. */
  public Join matching(Expr test) {
    Checks.notNull(test, "test");
    return new Join(kind, keys, condition == null ? test : condition.and(test), nullsEqual, built);
  }

  /** Lets a null key match another. */
  public Join nullsEqual() {
    return new Join(kind, keys, condition, true, built);
  }

  /** Holds the left side in a table, in place of the side that is estimated to be smaller. */
  public Join buildingLeft() {
    return new Join(kind, keys, condition, nullsEqual, "left");
  }

  /** Holds the right side in a table, in place of the side that is estimated to be smaller. */
  public Join buildingRight() {
    return new Join(kind, keys, condition, nullsEqual, "right");
  }

  List<Object> step(List<Object> right) {
    Object test = condition == null ? null : condition.node;
    return Wire.join(Wire.node("join", kind, right, built, nullsEqual, test), keys);
  }
}
