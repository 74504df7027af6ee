package dev.warpfold.query;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Argument checks whose messages name the argument. */
final class Checks {
  private Checks() {}

  static <T> T notNull(T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException(name + " must not be null");
    }
    return value;
  }

  static <T> List<T> listOf(T[] values, String name) {
    return copyOf(Arrays.asList(notNull(values, name)), name);
  }

  /** Returns a copy that cannot be changed, and has no nulls. */
  static <T> List<T> copyOf(List<T> values, String name) {
    List<T> copy = new ArrayList<>(notNull(values, name));
    if (copy.contains(null)) {
      throw new IllegalArgumentException(name + "[" + copy.indexOf(null) + "] must not be null");
    }
    return Collections.unmodifiableList(copy);
  }

  static long notNegative(long value, String name) {
    if (value < 0) {
      throw new IllegalArgumentException(name + " is " + value + "; it must not be negative");
    }
    return value;
  }
}
