package dev.warpfold;

import java.util.function.LongFunction;

/**
 * The operators of {@link ColumnView}. Each class that extends this one on the way to that adds a
 * family of operations.
 */
abstract class Operable implements BinaryOperable {
  abstract DType valueType();

  abstract <T> T withHandle(LongFunction<T> call);

  abstract ColumnVector derive(LongFunction<long[]> operation);

  @Override
  public ColumnVector binaryOp(BinaryOp op, BinaryOperable rhs, DType outType) {
    return binaryOp(op, rhs, outType, Settings.overflow());
  }

  /**
   * Applies an operator to each row. A function of real numbers is computed in doubles, and
   * converted to this column's type as in {@code castTo}.
   *
   * @throws CudfException if the operator does not take this column's type
   * @throws ArithmeticException naming the first row whose decimal result does not fit, unless the
   *     {@link OverflowMode} is to wrap
   */
  public ColumnVector unaryOp(UnaryOp op) {
    return unaryOp(op, Settings.overflow());
  }

  /** Like {@link #unaryOp(UnaryOp)}, with this mode for a decimal result. */
  public ColumnVector unaryOp(UnaryOp op, OverflowMode overflow) {
    int operator = Arguments.notNull(op, "op").ordinal();
    int mode = Arguments.notNull(overflow, "overflow").ordinal();
    return derive(handle -> NativeOperators.unary(operator, handle, mode));
  }

  /** Returns the sine of radians. */
  public ColumnVector sin() {
    return unaryOp(UnaryOp.SIN);
  }

  /** Returns the cosine of radians. */
  public ColumnVector cos() {
    return unaryOp(UnaryOp.COS);
  }

  /** Returns the tangent of radians. */
  public ColumnVector tan() {
    return unaryOp(UnaryOp.TAN);
  }

  /** Returns the inverse sine. */
  public ColumnVector arcsin() {
    return unaryOp(UnaryOp.ARCSIN);
  }

  /** Returns the inverse cosine. */
  public ColumnVector arccos() {
    return unaryOp(UnaryOp.ARCCOS);
  }

  /** Returns the inverse tangent. */
  public ColumnVector arctan() {
    return unaryOp(UnaryOp.ARCTAN);
  }

  /** Returns the hyperbolic sine. */
  public ColumnVector sinh() {
    return unaryOp(UnaryOp.SINH);
  }

  /** Returns the hyperbolic cosine. */
  public ColumnVector cosh() {
    return unaryOp(UnaryOp.COSH);
  }

  /** Returns the hyperbolic tangent. */
  public ColumnVector tanh() {
    return unaryOp(UnaryOp.TANH);
  }

  /** Returns the inverse hyperbolic sine. */
  public ColumnVector arcsinh() {
    return unaryOp(UnaryOp.ARCSINH);
  }

  /** Returns the inverse hyperbolic cosine. */
  public ColumnVector arccosh() {
    return unaryOp(UnaryOp.ARCCOSH);
  }

  /** Returns the inverse hyperbolic tangent. */
  public ColumnVector arctanh() {
    return unaryOp(UnaryOp.ARCTANH);
  }

  /** Returns the power of e. */
  public ColumnVector exp() {
    return unaryOp(UnaryOp.EXP);
  }

  /** Returns the natural logarithm. */
  public ColumnVector log() {
    return unaryOp(UnaryOp.LOG);
  }

  /** Returns the square root. */
  public ColumnVector sqrt() {
    return unaryOp(UnaryOp.SQRT);
  }

  /** Returns the cube root. */
  public ColumnVector cbrt() {
    return unaryOp(UnaryOp.CBRT);
  }

  /** Returns the least whole number that is not below the value. */
  public ColumnVector ceil() {
    return unaryOp(UnaryOp.CEIL);
  }

  /** Returns the greatest whole number that is not above the value. */
  public ColumnVector floor() {
    return unaryOp(UnaryOp.FLOOR);
  }

  /** Returns the absolute value. That of the least integer is itself, as in Java. */
  public ColumnVector abs() {
    return unaryOp(UnaryOp.ABS);
  }

  /** Returns the nearest whole number, with ties going to the even one. */
  public ColumnVector rint() {
    return unaryOp(UnaryOp.RINT);
  }

  /** Returns the integer with each bit flipped. */
  public ColumnVector bitInvert() {
    return unaryOp(UnaryOp.BIT_INVERT);
  }

  /** Returns the BOOL8 that is true where a number is zero. */
  public ColumnVector not() {
    return unaryOp(UnaryOp.NOT);
  }

  /** Returns the logarithm to the base 2. */
  public ColumnVector log2() {
    return logTo(2);
  }

  /** Returns the logarithm to the base 10. */
  public ColumnVector log10() {
    return logTo(10);
  }

  private ColumnVector logTo(int base) {
    try (Scalar scalar = Scalar.fromInt(base)) {
      return log(scalar);
    }
  }
}
