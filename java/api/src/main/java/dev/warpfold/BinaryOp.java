package dev.warpfold;

/**
 * The operators of {@link BinaryOperable#binaryOp}. A null operand gives a null, except to those
 * whose names start with {@code NULL_}.
 */
public enum BinaryOp {
  /** The sum. */
  ADD,
  /** The difference. */
  SUB,
  /** The product. */
  MUL,
  /** The quotient. Integers and decimals are cut toward zero. */
  DIV,
  /** The quotient, with integers divided as doubles. */
  TRUE_DIV,
  /** The greatest whole number that is not above the quotient. */
  FLOOR_DIV,
  /** The remainder, with the dividend's sign. */
  MOD,
  /** The remainder, which is not negative if the divisor is positive. */
  PMOD,
  /** The remainder, with the divisor's sign. */
  PYMOD,
  /** The power. A result that is an integer saturates. */
  POW,
  /** The power of integers. It wraps, and is 0 for a negative exponent. */
  INT_POW,
  /** The logarithm. The right operand is the base. */
  LOG_BASE,
  /** The angle of a point. The left operand is y. */
  ATAN2,
  /** Java's {@code <<}. */
  SHIFT_LEFT,
  /** Java's {@code >>}. An unsigned integer has no sign to keep. */
  SHIFT_RIGHT,
  /** Java's {@code >>>}. */
  SHIFT_RIGHT_UNSIGNED,
  /** The bits that are set in both. */
  BITWISE_AND,
  /** The bits that are set in either. */
  BITWISE_OR,
  /** The bits that are set in just one. */
  BITWISE_XOR,
  /** Whether neither is zero. */
  LOGICAL_AND,
  /** Whether either is not zero. */
  LOGICAL_OR,
  /** Java's {@code ==}, so NaN is not equal to itself. */
  EQUAL,
  /** Java's {@code !=}. */
  NOT_EQUAL,
  /** Java's {@code <}. */
  LESS,
  /** Java's {@code >}. */
  GREATER,
  /** Java's {@code <=}. */
  LESS_EQUAL,
  /** Java's {@code >=}. */
  GREATER_EQUAL,
  /** Like {@link #EQUAL}, but never null, and true of two nulls. */
  NULL_EQUALS,
  /** The opposite of {@link #NULL_EQUALS}. */
  NULL_NOT_EQUALS,
  /** The greater of the operands that are not null. NaN is the greatest float. */
  NULL_MAX,
  /** The lesser of the operands that are not null. */
  NULL_MIN,
  /** SQL's AND, which is false if either operand is. */
  NULL_LOGICAL_AND,
  /** SQL's OR, which is true if either operand is. */
  NULL_LOGICAL_OR
}
