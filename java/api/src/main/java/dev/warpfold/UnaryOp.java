package dev.warpfold;

/** The operators of {@link ColumnView#unaryOp}. A result has its operand's type unless noted. */
public enum UnaryOp {
  /** The sine of radians. */
  SIN,
  /** The cosine of radians. */
  COS,
  /** The tangent of radians. */
  TAN,
  /** The inverse sine. */
  ARCSIN,
  /** The inverse cosine. */
  ARCCOS,
  /** The inverse tangent. */
  ARCTAN,
  /** The hyperbolic sine. */
  SINH,
  /** The hyperbolic cosine. */
  COSH,
  /** The hyperbolic tangent. */
  TANH,
  /** The inverse hyperbolic sine. */
  ARCSINH,
  /** The inverse hyperbolic cosine. */
  ARCCOSH,
  /** The inverse hyperbolic tangent. */
  ARCTANH,
  /** The power of e. */
  EXP,
  /** The natural logarithm. */
  LOG,
  /** The square root. */
  SQRT,
  /** The cube root. */
  CBRT,
  /** The least whole number that is not below the value. */
  CEIL,
  /** The greatest whole number that is not above the value. */
  FLOOR,
  /** The absolute value. That of the least integer is itself, as in Java. */
  ABS,
  /** The nearest whole number, with ties going to the even one. */
  RINT,
  /** The number of set bits in an integer, as INT32. */
  BIT_COUNT,
  /** The integer with each bit flipped. */
  BIT_INVERT,
  /** The BOOL8 that is true where a number is zero. */
  NOT
}
