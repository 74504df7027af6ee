package dev.warpfold;

/** How a group-by treats its keys and orders its result. Immutable. */
public final class GroupByOptions {
  /** Null keys form groups, the input is in any order and so is the result. */
  public static final GroupByOptions DEFAULT = builder().build();

  final boolean ignoreNullKeys;
  final boolean keysSorted;
  final boolean sortedOutput;
  final boolean anyOrder;
  final boolean reproducibleSums;
  private final boolean[] keysDescending;
  private final boolean[] keysNullSmallest;

  private GroupByOptions(Builder builder) {
    ignoreNullKeys = builder.ignoreNullKeys;
    keysSorted = builder.keysSorted;
    sortedOutput = builder.sortedOutput;
    anyOrder = builder.anyOrder;
    reproducibleSums = builder.reproducibleSums;
    keysDescending = builder.keysDescending;
    keysNullSmallest = builder.keysNullSmallest;
  }

  /** Returns a builder that starts from {@link #DEFAULT}. */
  public static Builder builder() {
    return new Builder();
  }

  /** Presorted groups keep their input order, so the direction of the sort is only checked. */
  void checkDescribes(int keyCount) {
    checkFlags(keysDescending, keyCount, "keysDescending");
    checkFlags(keysNullSmallest, keyCount, "keysNullSmallest");
  }

  private static void checkFlags(boolean[] flags, int keyCount, String name) {
    if (flags.length != 0 && flags.length != keyCount) {
      throw new IllegalArgumentException(
          name + " has " + flags.length + " flags; give none or one for each of the " + keyCount
              + " keys");
    }
  }

  /** Collects options. */
  public static final class Builder {
    private boolean ignoreNullKeys;
    private boolean keysSorted;
    private boolean sortedOutput;
    private boolean anyOrder;
    private boolean reproducibleSums;
    private boolean[] keysDescending = new boolean[0];
    private boolean[] keysNullSmallest = new boolean[0];

    private Builder() {}

    /** With true, a row is dropped if any of its keys is null. */
    public Builder withIgnoreNullKeys(boolean ignoreNullKeys) {
      this.ignoreNullKeys = ignoreNullKeys;
      return this;
    }

    /** With true, the caller says the rows are sorted by key, and groups come in that order. */
    public Builder withKeysSorted(boolean keysSorted) {
      this.keysSorted = keysSorted;
      return this;
    }

    /** Says for each key whether sorted input descends. By default none does. */
    public Builder withKeysDescending(boolean... keysDescending) {
      this.keysDescending = Arguments.notNull(keysDescending, "keysDescending").clone();
      return this;
    }

    /** Says for each key whether sorted input has null as its smallest value. By default not. */
    public Builder withKeysNullSmallest(boolean... keysNullSmallest) {
      this.keysNullSmallest = Arguments.notNull(keysNullSmallest, "keysNullSmallest").clone();
      return this;
    }

    /** With true, groups come back ascending by key, nulls last. */
    public Builder withSortedOutput(boolean sortedOutput) {
      this.sortedOutput = sortedOutput;
      return this;
    }

    /**
     * With true, the groups of {@code aggregate} are not sorted just because cuDF sorts them for
     * one of the kinds, which saves that time. Sorted output and sorted keys still decide.
     */
    public Builder withAnyOrder(boolean anyOrder) {
      this.anyOrder = anyOrder;
      return this;
    }

    /**
     * With true, a sum or mean of floats has the same bits for any run, order of the rows, number
     * of threads and backend. It keeps at least 96 bits below a group's largest value, and rounds
     * once.
     */
    public Builder withReproducibleSums(boolean reproducibleSums) {
      this.reproducibleSums = reproducibleSums;
      return this;
    }

    /** Returns the options as they stand. */
    public GroupByOptions build() {
      return new GroupByOptions(this);
    }
  }
}
