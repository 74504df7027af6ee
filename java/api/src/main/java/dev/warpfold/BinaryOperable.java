package dev.warpfold;

/**
 * A column or a scalar, as an operand of a {@link BinaryOp}. A scalar stands for every row, and two
 * scalars give a column of one row. The caller closes each result.
 *
 * <p>A shorthand that is given no type uses that of {@link #implicitConversion}, unless it says
 * otherwise.
 */
public interface BinaryOperable {
  /**
   * Returns the type that holds both operands: of two numbers, a float before an integer, the
   * wider, and then the unsigned one. Decimals have the wider storage, and the finer scale; for MUL
   * the sum of their scales, and for DIV the difference.
   *
   * @throws CudfException if the operator does not take these types
   */
  static DType implicitConversion(BinaryOp op, BinaryOperable lhs, BinaryOperable rhs) {
    return NativeOperators.resultType(op, lhs, rhs, true);
  }

  /** Returns the type. */
  DType getType();

  /**
   * Applies an operator to each row. It works in a type that holds both operands and {@code
   * outType}, so INT32s multiplied as INT64 do not wrap, and divided as FLOAT64 keep their
   * fraction. An integer result wraps, as in Java.
   *
   * @throws CudfException if the operator does not take these types, or cannot give that one
   * @throws ArithmeticException naming the first row that divides an integer or a decimal by zero,
   *     or whose decimal result does not fit unless the {@link OverflowMode} is to wrap
   */
  ColumnVector binaryOp(BinaryOp op, BinaryOperable rhs, DType outType);

  /**
   * Like {@link #binaryOp(BinaryOp, BinaryOperable, DType)}, with this mode for a decimal result.
   */
  default ColumnVector binaryOp(
      BinaryOp op, BinaryOperable rhs, DType outType, OverflowMode overflow) {
    return NativeOperators.binaryOp(op, this, rhs, outType, overflow);
  }

  /** Adds. */
  default ColumnVector add(BinaryOperable rhs) {
    return apply(BinaryOp.ADD, rhs);
  }

  /** Like {@link #add(BinaryOperable)}, in this type. */
  default ColumnVector add(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.ADD, rhs, outType);
  }

  /** Subtracts. */
  default ColumnVector sub(BinaryOperable rhs) {
    return apply(BinaryOp.SUB, rhs);
  }

  /** Like {@link #sub(BinaryOperable)}, in this type. */
  default ColumnVector sub(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.SUB, rhs, outType);
  }

  /** Multiplies. */
  default ColumnVector mul(BinaryOperable rhs) {
    return apply(BinaryOp.MUL, rhs);
  }

  /** Like {@link #mul(BinaryOperable)}, in this type. */
  default ColumnVector mul(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.MUL, rhs, outType);
  }

  /** Divides, cutting integers and decimals toward zero. */
  default ColumnVector div(BinaryOperable rhs) {
    return apply(BinaryOp.DIV, rhs);
  }

  /** Like {@link #div(BinaryOperable)}, in this type. */
  default ColumnVector div(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.DIV, rhs, outType);
  }

  /** Divides integers as doubles, and other numbers as {@code div} does. */
  default ColumnVector trueDiv(BinaryOperable rhs) {
    return apply(BinaryOp.TRUE_DIV, rhs);
  }

  /** Like {@link #trueDiv(BinaryOperable)}, in this type. */
  default ColumnVector trueDiv(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.TRUE_DIV, rhs, outType);
  }

  /** Divides, and rounds down to a whole number. */
  default ColumnVector floorDiv(BinaryOperable rhs) {
    return apply(BinaryOp.FLOOR_DIV, rhs);
  }

  /** Like {@link #floorDiv(BinaryOperable)}, in this type. */
  default ColumnVector floorDiv(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.FLOOR_DIV, rhs, outType);
  }

  /** Takes the remainder, with this operand's sign. */
  default ColumnVector mod(BinaryOperable rhs) {
    return apply(BinaryOp.MOD, rhs);
  }

  /** Like {@link #mod(BinaryOperable)}, in this type. */
  default ColumnVector mod(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.MOD, rhs, outType);
  }

  /** Takes the remainder, which is not negative if {@code rhs} is positive. */
  default ColumnVector pmod(BinaryOperable rhs) {
    return apply(BinaryOp.PMOD, rhs);
  }

  /** Like {@link #pmod(BinaryOperable)}, in this type. */
  default ColumnVector pmod(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.PMOD, rhs, outType);
  }

  /** Raises to a power. */
  default ColumnVector pow(BinaryOperable rhs) {
    return apply(BinaryOp.POW, rhs);
  }

  /** Like {@link #pow(BinaryOperable)}, in this type. */
  default ColumnVector pow(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.POW, rhs, outType);
  }

  /** Takes the logarithm to the base {@code rhs}, in this operand's type. */
  default ColumnVector log(BinaryOperable rhs) {
    return apply(BinaryOp.LOG_BASE, rhs);
  }

  /** Like {@link #log(BinaryOperable)}, in this type. */
  default ColumnVector log(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.LOG_BASE, rhs, outType);
  }

  /** Takes the angle of the point ({@code rhs}, this), in this operand's type. */
  default ColumnVector arctan2(BinaryOperable rhs) {
    return apply(BinaryOp.ATAN2, rhs);
  }

  /** Like {@link #arctan2(BinaryOperable)}, in this type. */
  default ColumnVector arctan2(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.ATAN2, rhs, outType);
  }

  /** Tests {@code this == rhs}, as BOOL8. */
  default ColumnVector equalTo(BinaryOperable rhs) {
    return apply(BinaryOp.EQUAL, rhs);
  }

  /** Like {@link #equalTo(BinaryOperable)}, in this type. */
  default ColumnVector equalTo(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.EQUAL, rhs, outType);
  }

  /** Tests {@code this != rhs}, as BOOL8. */
  default ColumnVector notEqualTo(BinaryOperable rhs) {
    return apply(BinaryOp.NOT_EQUAL, rhs);
  }

  /** Like {@link #notEqualTo(BinaryOperable)}, in this type. */
  default ColumnVector notEqualTo(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.NOT_EQUAL, rhs, outType);
  }

  /** Tests {@code this < rhs}, as BOOL8. */
  default ColumnVector lessThan(BinaryOperable rhs) {
    return apply(BinaryOp.LESS, rhs);
  }

  /** Like {@link #lessThan(BinaryOperable)}, in this type. */
  default ColumnVector lessThan(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.LESS, rhs, outType);
  }

  /** Tests {@code this > rhs}, as BOOL8. */
  default ColumnVector greaterThan(BinaryOperable rhs) {
    return apply(BinaryOp.GREATER, rhs);
  }

  /** Like {@link #greaterThan(BinaryOperable)}, in this type. */
  default ColumnVector greaterThan(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.GREATER, rhs, outType);
  }

  /** Tests {@code this <= rhs}, as BOOL8. */
  default ColumnVector lessOrEqualTo(BinaryOperable rhs) {
    return apply(BinaryOp.LESS_EQUAL, rhs);
  }

  /** Like {@link #lessOrEqualTo(BinaryOperable)}, in this type. */
  default ColumnVector lessOrEqualTo(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.LESS_EQUAL, rhs, outType);
  }

  /** Tests {@code this >= rhs}, as BOOL8. */
  default ColumnVector greaterOrEqualTo(BinaryOperable rhs) {
    return apply(BinaryOp.GREATER_EQUAL, rhs);
  }

  /** Like {@link #greaterOrEqualTo(BinaryOperable)}, in this type. */
  default ColumnVector greaterOrEqualTo(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.GREATER_EQUAL, rhs, outType);
  }

  /** Keeps the bits that are set in both. */
  default ColumnVector bitAnd(BinaryOperable rhs) {
    return apply(BinaryOp.BITWISE_AND, rhs);
  }

  /** Like {@link #bitAnd(BinaryOperable)}, in this type. */
  default ColumnVector bitAnd(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.BITWISE_AND, rhs, outType);
  }

  /** Keeps the bits that are set in either. */
  default ColumnVector bitOr(BinaryOperable rhs) {
    return apply(BinaryOp.BITWISE_OR, rhs);
  }

  /** Like {@link #bitOr(BinaryOperable)}, in this type. */
  default ColumnVector bitOr(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.BITWISE_OR, rhs, outType);
  }

  /** Keeps the bits that are set in just one. */
  default ColumnVector bitXor(BinaryOperable rhs) {
    return apply(BinaryOp.BITWISE_XOR, rhs);
  }

  /** Like {@link #bitXor(BinaryOperable)}, in this type. */
  default ColumnVector bitXor(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.BITWISE_XOR, rhs, outType);
  }

  /** Tests that neither is zero. Unlike in SQL, any null gives a null. */
  default ColumnVector and(BinaryOperable rhs) {
    return apply(BinaryOp.LOGICAL_AND, rhs);
  }

  /** Like {@link #and(BinaryOperable)}, in this type. */
  default ColumnVector and(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.LOGICAL_AND, rhs, outType);
  }

  /** Tests that either is not zero. Unlike in SQL, any null gives a null. */
  default ColumnVector or(BinaryOperable rhs) {
    return apply(BinaryOp.LOGICAL_OR, rhs);
  }

  /** Like {@link #or(BinaryOperable)}, in this type. */
  default ColumnVector or(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.LOGICAL_OR, rhs, outType);
  }

  /** Computes {@code this << rhs}, in this operand's type. */
  default ColumnVector shiftLeft(BinaryOperable rhs) {
    return apply(BinaryOp.SHIFT_LEFT, rhs);
  }

  /** Like {@link #shiftLeft(BinaryOperable)}, in this type. */
  default ColumnVector shiftLeft(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.SHIFT_LEFT, rhs, outType);
  }

  /** Computes {@code this >> rhs}, in this operand's type. */
  default ColumnVector shiftRight(BinaryOperable rhs) {
    return apply(BinaryOp.SHIFT_RIGHT, rhs);
  }

  /** Like {@link #shiftRight(BinaryOperable)}, in this type. */
  default ColumnVector shiftRight(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.SHIFT_RIGHT, rhs, outType);
  }

  /** Computes {@code this >>> rhs}, in this operand's type. */
  default ColumnVector shiftRightUnsigned(BinaryOperable rhs) {
    return apply(BinaryOp.SHIFT_RIGHT_UNSIGNED, rhs);
  }

  /** Like {@link #shiftRightUnsigned(BinaryOperable)}, in this type. */
  default ColumnVector shiftRightUnsigned(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.SHIFT_RIGHT_UNSIGNED, rhs, outType);
  }

  /** Tests for equality, as a BOOL8 that is never null. Two nulls are equal. */
  default ColumnVector equalToNullAware(BinaryOperable rhs) {
    return apply(BinaryOp.NULL_EQUALS, rhs);
  }

  /** Like {@link #equalToNullAware(BinaryOperable)}, in this type. */
  default ColumnVector equalToNullAware(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.NULL_EQUALS, rhs, outType);
  }

  /** Gives the opposite of {@link #equalToNullAware(BinaryOperable)}. */
  default ColumnVector notEqualToNullAware(BinaryOperable rhs) {
    return apply(BinaryOp.NULL_NOT_EQUALS, rhs);
  }

  /** Like {@link #notEqualToNullAware(BinaryOperable)}, in this type. */
  default ColumnVector notEqualToNullAware(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.NULL_NOT_EQUALS, rhs, outType);
  }

  /** Takes the greater of the operands that are not null. */
  default ColumnVector maxNullAware(BinaryOperable rhs) {
    return apply(BinaryOp.NULL_MAX, rhs);
  }

  /** Like {@link #maxNullAware(BinaryOperable)}, in this type. */
  default ColumnVector maxNullAware(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.NULL_MAX, rhs, outType);
  }

  /** Takes the lesser of the operands that are not null. */
  default ColumnVector minNullAware(BinaryOperable rhs) {
    return apply(BinaryOp.NULL_MIN, rhs);
  }

  /** Like {@link #minNullAware(BinaryOperable)}, in this type. */
  default ColumnVector minNullAware(BinaryOperable rhs, DType outType) {
    return binaryOp(BinaryOp.NULL_MIN, rhs, outType);
  }

  private ColumnVector apply(BinaryOp op, BinaryOperable rhs) {
    return binaryOp(op, rhs, NativeOperators.resultType(op, this, rhs, false));
  }
}
