package dev.warpfold;

/** cuDF's element-wise calls, except those of strings. {@link Operands} makes their operands. */
final class NativeOperators {
  private NativeOperators() {}

  /** The operands' common type, or else the one that a shorthand gives. */
  static DType resultType(BinaryOp op, BinaryOperable lhs, BinaryOperable rhs, boolean isCommon) {
    int operator = Arguments.notNull(op, "op").ordinal();
    long left = typeOf(lhs, "lhs");
    long right = typeOf(rhs, "rhs");
    NativeRuntime.requireBackend();
    return DType.fromWord(binaryType(operator, left, right, isCommon));
  }

  static ColumnVector binaryOp(
      BinaryOp op, BinaryOperable lhs, BinaryOperable rhs, DType outType, OverflowMode overflow) {
    int operator = Arguments.notNull(op, "op").ordinal();
    long type = Arguments.notNull(outType, "outType").toWord();
    int mode = Arguments.notNull(overflow, "overflow").ordinal();
    return Operands.apply(
        operands -> binary(operator, operands, type, mode), lhs, Arguments.notNull(rhs, "rhs"));
  }

  private static long typeOf(BinaryOperable operand, String name) {
    DType type = Arguments.notNull(operand, name).getType();
    return (operand instanceof ColumnView ? ((ColumnView) operand).valueType() : type).toWord();
  }

  static native long[] unary(int op, long column, int overflow);

  static native long[] ifElse(long[] operands);

  static native long[] isNotNull(long column);

  static native long[] isNan(long column, boolean negated);

  static native long[] replaceNulls(long[] operands);

  static native long[] clamp(long[] operands);

  static native long[] bitCast(long column, long type);

  static native long[] extractListElement(long[] operands);

  static native long[] dateField(long column, int field);

  static native long[] extractChunk(long column, long type, int chunk);

  static native long[] combineChunks(long[] sums, long type);

  private static native long binaryType(int op, long left, long right, boolean isCommon);

  private static native long[] binary(int op, long[] operands, long type, int overflow);
}
