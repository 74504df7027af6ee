package dev.warpfold;

import java.util.function.LongFunction;

/** Reductions of a column, of its segments and of its lists. A null type asks for the default. */
final class NativeReductions {
  /** Stands for no type, and for no column. */
  static final long NONE = -1;

  private NativeReductions() {}

  static Scalar reduce(Reducible column, AggregationSpec spec, DType type) {
    try (ColumnVector oneRow = run(
        spec, true, type, to -> column.derive(handle -> ofColumn(handle, spec.words(), to)))) {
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
    AggregationSpec spec = Arguments.notNull(aggregation, "aggregation").spec;
    int nulls = Arguments.notNull(nullPolicy, "nullPolicy").ordinal();
    return run(spec, false, type,
        to -> column.derive(handle -> ofSegments(handle, offsets, spec.words(), nulls, to)));
  }

  /** Calls {@code reduction} with the word of the type that it is to give. */
  private static ColumnVector run(
      AggregationSpec spec,
      boolean isWholeColumn,
      DType type,
      LongFunction<ColumnVector> reduction) {
    if (spec.udf() == null) {
      return reduction.apply(word(type));
    }
    try (ColumnVector lists = reduction.apply(NONE)) {
      return NativeHostUdfs.apply(spec, lists, isWholeColumn, word(type));
    }
  }

  private static long word(DType type) {
    return type == null ? NONE : type.toWord();
  }

  private static native long[] ofColumn(long column, long[] aggregation, long type);

  private static native long[] ofSegments(
      long column, long offsets, long[] aggregation, int nulls, long type);
}
