package dev.warpfold;

import java.util.Arrays;
import java.util.stream.LongStream;

/** One key of a sort. Null is the largest value unless {@code isNullSmallest} says otherwise. */
public final class OrderByArg {
  final int index;
  final boolean isDescending;
  final boolean isNullSmallest;

  private OrderByArg(int index, boolean isDescending, boolean isNullSmallest) {
    this.index = Arguments.notNegative(index, "index");
    this.isDescending = isDescending;
    this.isNullSmallest = isNullSmallest;
  }

  /** Ascending by this column, nulls last. */
  public static OrderByArg asc(int index) {
    return asc(index, false);
  }

  /** Ascending by this column, with nulls first if they are smallest. */
  public static OrderByArg asc(int index, boolean isNullSmallest) {
    return new OrderByArg(index, false, isNullSmallest);
  }

  /** Descending by this column, nulls first. */
  public static OrderByArg desc(int index) {
    return desc(index, false);
  }

  /** Descending by this column, with nulls last if they are smallest. */
  public static OrderByArg desc(int index, boolean isNullSmallest) {
    return new OrderByArg(index, true, isNullSmallest);
  }

  /** Three words for each key, as native code reads them. */
  static long[] toWords(OrderByArg[] args) {
    return Arrays.stream(Arguments.copyWithoutNulls(args, "args"))
        .flatMapToLong(key ->
            LongStream.of(key.index, key.isDescending ? 1 : 0, key.isNullSmallest ? 1 : 0))
        .toArray();
  }

  @Override
  public String toString() {
    return "column " + index + (isDescending ? " descending" : " ascending")
        + (isDescending == isNullSmallest ? ", nulls last" : ", nulls first");
  }
}
