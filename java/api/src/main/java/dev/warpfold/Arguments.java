package dev.warpfold;

/** Argument checks whose messages name the argument, its value and what is allowed. */
final class Arguments {
  private Arguments() {}

  static <T> T notNull(T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException(name + " must not be null");
    }
    return value;
  }

  /** Returns a private copy, so that another thread cannot change what was checked. */
  static <T> T[] copyWithoutNulls(T[] values, String name) {
    T[] copy = notNull(values, name).clone();
    for (int i = 0; i < copy.length; i++) {
      if (copy[i] == null) {
        throw new IllegalArgumentException(name + "[" + i + "] must not be null");
      }
    }
    return copy;
  }

  static <T> T[] notEmpty(T[] values, String name) {
    if (values.length == 0) {
      throw new IllegalArgumentException(name + " is empty; it must hold at least one element");
    }
    return values;
  }

  /** Both ends are included. */
  static int inRange(long value, int min, int max, String name) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          name + " is " + value + "; it must be from " + min + " to " + max);
    }
    return (int) value;
  }

  static int notNegative(long value, String name) {
    return inRange(value, 0, Integer.MAX_VALUE, name);
  }

  static int index(long value, int size, String name) {
    if (value < 0 || value >= size) {
      throw new IllegalArgumentException(
          name + " is " + value + "; it must be at least 0 and less than " + size);
    }
    return (int) value;
  }
}
