package dev.warpfold;

/** The operations of {@link ColumnView} that test values, and choose among them. */
abstract class Choosable extends Operable {
  /**
   * Takes {@code trueValues} where this BOOL8 column is true, and {@code falseValues} where it is
   * false or null.
   *
   * @throws CudfException if the two differ in type
   */
  public ColumnVector ifElse(ColumnView trueValues, ColumnView falseValues) {
    return choose(Arguments.notNull(trueValues, "trueValues"),
        Arguments.notNull(falseValues, "falseValues"));
  }

  /** Like {@link #ifElse(ColumnView, ColumnView)}, with one value for false. */
  public ColumnVector ifElse(ColumnView trueValues, Scalar falseValue) {
    return choose(Arguments.notNull(trueValues, "trueValues"),
        Arguments.notNull(falseValue, "falseValue"));
  }

  /** Like {@link #ifElse(ColumnView, ColumnView)}, with one value for true. */
  public ColumnVector ifElse(Scalar trueValue, ColumnView falseValues) {
    return choose(Arguments.notNull(trueValue, "trueValue"),
        Arguments.notNull(falseValues, "falseValues"));
  }

  /** Like {@link #ifElse(ColumnView, ColumnView)}, with one value for each. */
  public ColumnVector ifElse(Scalar trueValue, Scalar falseValue) {
    return choose(Arguments.notNull(trueValue, "trueValue"),
        Arguments.notNull(falseValue, "falseValue"));
  }

  /** Returns a BOOL8 column with no nulls that is false where this one is null. */
  public ColumnVector isNotNull() {
    return derive(NativeOperators::isNotNull);
  }

  /** Tests floats for NaN. The BOOL8 result has no nulls, and is false for a null. */
  public ColumnVector isNan() {
    return derive(handle -> NativeOperators.isNan(handle, false));
  }

  /** Gives the opposite of {@link #isNan}, so it is true for a null. */
  public ColumnVector isNotNan() {
    return derive(handle -> NativeOperators.isNan(handle, true));
  }

  /** Puts the same row of a column of this type in place of each null. */
  public ColumnVector replaceNulls(ColumnView replacements) {
    return Operands.apply(
        NativeOperators::replaceNulls, this, Arguments.notNull(replacements, "replacements"));
  }

  /**
   * Moves each value into a range, whose ends have this column's type. An end that is null is no
   * limit, and a NaN stays as it is.
   */
  public ColumnVector clamp(Scalar lo, Scalar hi) {
    return clamp(lo, lo, hi, hi);
  }

  /**
   * Like {@link #clamp(Scalar, Scalar)}, with another value for those past each end. It may be null
   * only if that end is.
   */
  public ColumnVector clamp(Scalar lo, Scalar loReplace, Scalar hi, Scalar hiReplace) {
    return Operands.apply(NativeOperators::clamp, this,
        Arguments.notNull(lo, "lo"), Arguments.notNull(loReplace, "loReplace"),
        Arguments.notNull(hi, "hi"), Arguments.notNull(hiReplace, "hiReplace"));
  }

  /**
   * Reads the same bytes as another type of their width. The result shares this column's memory,
   * unless this is a dictionary or the type is BOOL8.
   */
  public ColumnView bitCastTo(DType type) {
    long word = Arguments.notNull(type, "type").toWord();
    return Results.views(withHandle(handle -> NativeOperators.bitCast(handle, word)))[0];
  }

  /**
   * Returns an element of each list. A negative index counts from the end, and one past either end
   * gives null.
   */
  public ColumnVector extractListElement(int index) {
    try (Scalar scalar = Scalar.fromInt(index)) {
      return Operands.apply(NativeOperators::extractListElement, this, scalar);
    }
  }

  /** Like {@link #extractListElement(int)}, with an integer for each row, which may be null. */
  public ColumnVector extractListElement(ColumnView indices) {
    return Operands.apply(
        NativeOperators::extractListElement, this, Arguments.notNull(indices, "indices"));
  }

  private ColumnVector choose(BinaryOperable then, BinaryOperable otherwise) {
    return Operands.apply(NativeOperators::ifElse, this, then, otherwise);
  }
}
