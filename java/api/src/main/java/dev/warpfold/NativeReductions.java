package dev.warpfold;

/** Reductions of a column, of its segments and of its lists. A null type asks for the default. */
final class NativeReductions {
  /** Stands for no type, and for no column. */
  private static final long NONE = -1;

  private NativeReductions() {}

  static Scalar reduce(Reducible column, ReductionAggregation aggregation, DType type) {
    long[] words = Arguments.notNull(aggregation, "aggregation").spec.words;
    try (ColumnVector oneRow = column.derive(handle -> ofColumn(handle, words, word(type)))) {
      return oneRow.getScalarElement(0);
    }
  }

  static ColumnVector segments(
      Reducible column,
      ColumnView offsets,
      SegmentedReductionAggregation aggregation,
      NullPolicy nullPolicy,
      DType type) {
    return Arguments.notNull(offsets, "offsets")
        .withHandle(bounds -> each(column, bounds, aggregation, nullPolicy, type));
  }

  static ColumnVector lists(
      Reducible column,
      SegmentedReductionAggregation aggregation,
      NullPolicy nullPolicy,
      DType type) {
    return each(column, NONE, aggregation, nullPolicy, type);
  }

  private static ColumnVector each(
      Reducible column,
      long offsets,
      SegmentedReductionAggregation aggregation,
      NullPolicy nullPolicy,
      DType type) {
    long[] words = Arguments.notNull(aggregation, "aggregation").spec.words;
    int nulls = Arguments.notNull(nullPolicy, "nullPolicy").ordinal();
    return column.derive(handle -> ofSegments(handle, offsets, words, nulls, word(type)));
  }

  private static long word(DType type) {
    return type == null ? NONE : type.toWord();
  }

  private static native long[] ofColumn(long column, long[] aggregation, long type);

  private static native long[] ofSegments(
      long column, long offsets, long[] aggregation, int nulls, long type);
}
