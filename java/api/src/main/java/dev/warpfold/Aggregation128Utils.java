package dev.warpfold;

/**
 * cuDF's way to sum DECIMAL128s with a check for overflow: cut them into four chunks, sum each as
 * 64 bits, and put the sums together. New code can use {@link GroupByAggregation#sumOverflow}.
 */
public final class Aggregation128Utils {
  private Aggregation128Utils() {}

  /**
   * Returns 32 bits of each DECIMAL128.
   *
   * @param outType UINT32 for the three lower chunks, and INT32 for the highest
   * @param chunkIdx from 0 for the lowest bits to 3 for the highest
   */
  public static ColumnVector extractInt32Chunk(ColumnView col, DType outType, int chunkIdx) {
    long type = Arguments.notNull(outType, "outType").toWord();
    return Arguments.notNull(col, "col")
        .derive(handle -> NativeOperators.extractChunk(handle, type, chunkIdx));
  }

  /**
   * Returns a BOOL8 column that says whether each total passes 128 bits, and then the totals,
   * wrapped to them. Both are null where a sum is.
   *
   * @param chunks the four INT64 or UINT64 sums, lowest first
   * @param type the DECIMAL128 type of the totals
   */
  public static Table combineInt64SumChunks(Table chunks, DType type) {
    long word = Arguments.notNull(type, "type").toWord();
    return NativeTables.derive(
        Arguments.notNull(chunks, "chunks"), sums -> NativeOperators.combineChunks(sums, word));
  }
}
