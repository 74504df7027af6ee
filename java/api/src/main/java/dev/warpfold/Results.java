package dev.warpfold;

/**
 * Wraps the columns that a native call returns. Each comes as four words (handle, type, row count
 * and flags), so that no second call is needed to learn about it.
 */
final class Results {
  private static final int WORDS = 4;
  private static final long IS_DICTIONARY = 1;
  private static final long HAS_MASK = 2;
  private static final int CHILDREN_SHIFT = 32;

  /** What never changes about a native column. */
  static final class Column {
    final long handle;
    final DType valueType;
    final int rows;
    final boolean isDictionary;
    final boolean hasMask;
    final int children;

    private Column(long[] words, int at) {
      handle = words[at];
      valueType = DType.fromWord(words[at + 1]);
      rows = (int) words[at + 2];
      isDictionary = (words[at + 3] & IS_DICTIONARY) != 0;
      hasMask = (words[at + 3] & HAS_MASK) != 0;
      children = (int) (words[at + 3] >> CHILDREN_SHIFT);
    }

    @Override
    public String toString() {
      return (isDictionary ? "DICTIONARY32 of " : "") + valueType + ", " + rows + " rows";
    }
  }

  private Results() {}

  static ColumnVector vector(long[] words) {
    return vectors(words)[0];
  }

  static ColumnVector[] vectors(long[] words) {
    return (ColumnVector[]) wrap(words, true);
  }

  static ColumnView[] views(long[] words) {
    return wrap(words, false);
  }

  /** One column that was closed too often must not make the others leak. */
  static void closeFirst(int count, ColumnView[] columns) {
    RuntimeException failure = null;
    for (int i = 0; i < count; i++) {
      try {
        columns[i].close();
      } catch (RuntimeException e) {
        if (failure == null) {
          failure = e;
        } else {
          failure.addSuppressed(e);
        }
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  private static ColumnView[] wrap(long[] words, boolean asVectors) {
    int count = words.length / WORDS;
    ColumnView[] columns = null;
    int wrapped = 0;
    try {
      columns = asVectors ? new ColumnVector[count] : new ColumnView[count];
      for (; wrapped < count; wrapped++) {
        Column column = new Column(words, WORDS * wrapped);
        columns[wrapped] = asVectors ? new ColumnVector(column) : new ColumnView(column);
      }
      return columns;
    } catch (RuntimeException | Error failure) {
      // The Java heap can run out half-way, and nothing else would free these.
      for (int i = 0; i < count; i++) {
        if (i < wrapped) {
          columns[i].close();
        } else {
          NativeColumns.release(words[WORDS * i]);
        }
      }
      throw failure;
    }
  }
}
