package dev.warpfold;

import dev.warpfold.HostColumnVector.BasicType;
import dev.warpfold.HostColumnVector.DataType;
import dev.warpfold.HostColumnVector.ListType;
import dev.warpfold.HostColumnVector.StructData;
import dev.warpfold.HostColumnVector.StructType;
import java.io.File;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;

/** One or more columns of equal length. It holds a reference to each until it is closed. */
public final class Table extends Joinable implements AutoCloseable {
  private final RefCount refCount = new RefCount("Table");
  private final ColumnVector[] columns;

  /** Takes a reference of its own to each column; the caller still closes theirs. */
  public Table(ColumnVector... columns) {
    this(columns, true);
  }

  private Table(ColumnVector[] columns, boolean retain) {
    this.columns = retain ? retainAll(columns) : columns;
  }

  /** Takes over the one reference that each result of an operation starts with. */
  static Table adopt(ColumnVector[] results) {
    return new Table(results, false);
  }

  private static ColumnVector[] retainAll(ColumnVector[] given) {
    ColumnVector[] columns = Arguments.copyWithoutNulls(given, "columns");
    long rows = Arguments.notEmpty(columns, "columns")[0].getRowCount();
    int retained = 0;
    try {
      for (; retained < columns.length; retained++) {
        long length = columns[retained].getRowCount();
        if (length != rows) {
          throw new IllegalArgumentException(
              "column " + retained + " has " + length + " rows where column 0 has " + rows);
        }
        columns[retained].incRefCount();
      }
      return columns;
    } catch (RuntimeException failure) {
      Results.closeFirst(retained, columns);
      throw failure;
    }
  }

  /** Copies one or more tables with the same column types, end to end, into a new one. */
  public static Table concatenate(Table... tables) {
    Table[] parts = Arguments.notEmpty(Arguments.copyWithoutNulls(tables, "tables"), "tables");
    ColumnView[][] groups = new ColumnView[parts[0].getNumberOfColumns()][parts.length];
    for (int part = 0; part < parts.length; part++) {
      ColumnVector[] columns = parts[part].open();
      if (columns.length != groups.length) {
        throw new IllegalArgumentException(
            "table " + part + " has " + columns.length + " columns where table 0 has "
                + groups.length);
      }
      for (int i = 0; i < columns.length; i++) {
        groups[i][part] = columns[i];
        if (!columns[i].valueType().equals(groups[i][0].valueType())) {
          throw new IllegalArgumentException(
              "column " + i + " is " + columns[i].valueType() + " in table " + part + " and "
                  + groups[i][0].valueType() + " in table 0");
        }
      }
    }
    return adopt(NativeColumns.concatenate(groups));
  }

  /** Reads every column of a Parquet file, or of a folder of them. */
  public static Table readParquet(File path) {
    return readParquet(ParquetOptions.DEFAULT, path);
  }

  /** Reads a Parquet file, or a folder of them. */
  public static Table readParquet(ParquetOptions opts, File path) {
    return NativeParquet.readAll(NativeParquet.open(opts, path, NativeParquet.WHOLE, 0));
  }

  /** Reads every column of a Parquet file that is in memory. */
  public static Table readParquet(byte[] buffer) {
    return readParquet(ParquetOptions.DEFAULT, buffer);
  }

  /** Reads a Parquet file that is in memory. */
  public static Table readParquet(ParquetOptions opts, byte[] buffer) {
    return readParquet(opts, buffer, 0, Arguments.notNull(buffer, "buffer").length);
  }

  /** Reads a Parquet file that is the {@code len} bytes from {@code offset} of an array. */
  public static Table readParquet(ParquetOptions opts, byte[] buffer, long offset, long len) {
    return NativeParquet.readAll(NativeParquet.open(opts, buffer, offset, len));
  }

  /**
   * Writes a Parquet file, with a name for each column. The file appears only once it is whole.
   *
   * @throws DataFileException if it exists already, or cannot be written
   */
  public void writeParquet(File path, String... columnNames) {
    writeParquet(path, false, columnNames);
  }

  /** Like {@link #writeParquet(File, String...)}, but may replace a file that exists. */
  public void writeParquet(File path, boolean overwrite, String... columnNames) {
    NativeParquet.write(open(), path, overwrite, columnNames);
  }

  /** Lends a column. To keep it after the table is closed, add a reference to it. */
  public ColumnVector getColumn(int index) {
    return open()[Arguments.index(index, columns.length, "index")];
  }

  /** Returns the number of rows. */
  public long getRowCount() {
    return open()[0].getRowCount();
  }

  /** Returns the number of columns. */
  public int getNumberOfColumns() {
    return open().length;
  }

  /** Returns the rows sorted by these keys. Rows that tie keep their order. */
  public Table orderBy(OrderByArg... args) {
    return adopt(NativeSort.sort(open(), args, false));
  }

  /** Returns the INT32 row numbers in the order that {@link #orderBy} would give. */
  public ColumnVector sortOrder(OrderByArg... args) {
    return NativeSort.sort(open(), args, true)[0];
  }

  /**
   * Returns the rows with these numbers, which are integers. A negative one counts from the end;
   * one that is null or out of range gives a row of nulls.
   */
  public Table gather(ColumnView rows) {
    return adopt(NativeRows.gather(open(), rows));
  }

  /** Returns the rows at which a BOOL8 mask is true, in order. A null counts as false. */
  public Table filter(ColumnView mask) {
    return adopt(NativeRows.filter(open(), mask));
  }

  /** Returns each row this many times, and then the next. */
  public Table repeat(int count) {
    return NativeTables.derive(this, table -> NativeTables.repeatRows(table, count));
  }

  /** Like {@link #repeat(int)}, with an integer for each row that is neither null nor negative. */
  public Table repeat(ColumnView counts) {
    return Arguments.notNull(counts, "counts").withHandle(handle ->
        NativeTables.derive(this, table -> NativeTables.repeatRowsBy(table, handle)));
  }

  /**
   * For each row of {@code valueTable}, returns the INT32 number of this table's rows that sort
   * before it. The keys name the same columns of both tables.
   *
   * @throws IllegalArgumentException naming a row, if this table is not sorted by the keys
   */
  public ColumnVector lowerBound(Table valueTable, OrderByArg... args) {
    return NativeTables.search(this, valueTable, args, false);
  }

  /** Like {@link #lowerBound(Table, OrderByArg...)}, with every column as a key. */
  public ColumnVector lowerBound(
      boolean[] areNullsSmallest, Table valueTable, boolean[] descFlags) {
    return lowerBound(
        valueTable, NativeTables.orderOfAll(this, areNullsSmallest, valueTable, descFlags));
  }

  /** Like {@link #lowerBound(Table, OrderByArg...)}, but counts the equal rows too. */
  public ColumnVector upperBound(Table valueTable, OrderByArg... args) {
    return NativeTables.search(this, valueTable, args, true);
  }

  /** Like {@link #upperBound(Table, OrderByArg...)}, with every column as a key. */
  public ColumnVector upperBound(
      boolean[] areNullsSmallest, Table valueTable, boolean[] descFlags) {
    return upperBound(
        valueTable, NativeTables.orderOfAll(this, areNullsSmallest, valueTable, descFlags));
  }

  /** Counts the rows that differ as keys do. Nulls are equal. */
  public int distinctCount() {
    return distinctCount(NullEquality.EQUAL);
  }

  /**
   * Like {@link #distinctCount()}. With UNEQUAL, a row with a null in it differs from all others.
   */
  public int distinctCount(NullEquality nullsEqual) {
    int nulls = Arguments.notNull(nullsEqual, "nullsEqual").ordinal();
    return NativeTables.withHandles(this, table -> NativeTables.countRows(table, nulls));
  }

  /**
   * Keeps one row, or none, of those with equal keys. The rows that stay keep their order.
   *
   * @param nullsEqual if false, a row with a null in its keys has no duplicate
   */
  public Table dropDuplicates(int[] keyColumns, DuplicateKeepOption keep, boolean nullsEqual) {
    Arguments.notNull(keyColumns, "keyColumns");
    int option = Arguments.notNull(keep, "keep").ordinal();
    int nulls = (nullsEqual ? NullEquality.EQUAL : NullEquality.UNEQUAL).ordinal();
    return NativeTables.derive(
        this, table -> NativeTables.keepDistinct(table, keyColumns, option, nulls));
  }

  /** Groups by the columns with these indices. Null keys form groups of their own. */
  public GroupByOperation groupBy(int... keys) {
    return groupBy(GroupByOptions.DEFAULT, keys);
  }

  /** Groups by the columns with these indices. */
  public GroupByOperation groupBy(GroupByOptions options, int... keys) {
    ColumnView[] keyColumns = new ColumnView[Arguments.notNull(keys, "keys").length];
    for (int i = 0; i < keys.length; i++) {
      keyColumns[i] = open()[Arguments.index(keys[i], columns.length, "the key column")];
    }
    Arguments.notNull(options, "options").checkDescribes(keys.length);
    return new GroupByOperation(this, options, keyColumns);
  }

  /** Drops the table's reference to each column. */
  @Override
  public void close() {
    refCount.release();
    Results.closeFirst(columns.length, columns);
  }

  @Override
  public String toString() {
    return "Table" + (refCount.get() == 0 ? "(closed)" : List.of(columns));
  }

  @Override
  Table self() {
    return this;
  }

  ColumnVector[] open() {
    refCount.checkOpen();
    return columns;
  }

  /** Which of the rows with equal keys {@link #dropDuplicates} keeps. */
  public enum DuplicateKeepOption {
    /** Any one. It is the first. */
    KEEP_ANY,
    /** The first. */
    KEEP_FIRST,
    /** The last. */
    KEEP_LAST,
    /** None, so only rows without a duplicate stay. */
    KEEP_NONE
  }

  /** A table with its keys chosen. It holds nothing to close, and works while the table is open. */
  public static final class GroupByOperation {
    private final Table table;
    private final GroupByOptions options;
    private final ColumnView[] keys;

    private GroupByOperation(Table table, GroupByOptions options, ColumnView[] keys) {
      this.table = table;
      this.options = options;
      this.keys = keys;
    }

    /**
     * Returns one row for each group: its keys, then a column for each aggregation. The order of
     * the groups is unspecified unless the options ask for one, or a kind is one that cuDF computes
     * by sorting, such as {@code bitAnd} or {@code mergeM2}: then they ascend by key, nulls last.
     *
     * @throws CudfException if a kind is not available for its column's type
     */
    public Table aggregate(GroupByAggregationOnColumn... aggregations) {
      AggregationOnColumn[] requests = Arguments.copyWithoutNulls(aggregations, "aggregations");
      return adopt(NativeGroupBy.aggregate(table.open(), keys, options, requests));
    }

    /**
     * Returns each row's keys, then its running result within its group for each aggregation. Rows
     * are stably sorted by key, nulls last, unless the keys are said to be sorted. A null value
     * gives null, except in a count or a rank, and the scan goes on after it.
     *
     * @throws CudfException if a kind is not available for its column's type
     */
    public Table scan(GroupByScanAggregationOnColumn... aggregations) {
      AggregationOnColumn[] requests = Arguments.copyWithoutNulls(aggregations, "aggregations");
      return adopt(NativeScans.scanGroups(table.open(), keys, options, requests));
    }

    /**
     * Returns each row's keys, then each of these columns with its nulls replaced from within the
     * row's group. Rows are in the order of {@link #scan}.
     */
    public Table replaceNulls(ReplacePolicyWithColumn... replacements) {
      ReplacePolicyWithColumn[] requests = Arguments.copyWithoutNulls(replacements, "replacements");
      return adopt(NativeScans.replaceNullsInGroups(table.open(), keys, options, requests));
    }

    /**
     * Aggregates the row frame of each row. A group's rows count in their input order, and the call
     * is faster if they are adjacent. There may be no key. Returns only a column for each
     * aggregation, in the order of the input's rows.
     *
     * @throws IllegalArgumentException if a window names an order column
     * @throws CudfException if a kind is not available for its column's type
     */
    public Table aggregateWindows(AggregationOverWindow... aggregations) {
      return adopt(NativeWindows.aggregate(table.open(), keys, aggregations, false));
    }

    /**
     * Like {@link #aggregateWindows}, for range frames. Each group is already ordered by the order
     * columns that they name.
     *
     * @throws IllegalArgumentException if a window names none, a bound is not set or does not suit
     *     its type, or a row is out of order in its group
     */
    public Table aggregateWindowsOverRanges(AggregationOverWindow... aggregations) {
      return adopt(NativeWindows.aggregate(table.open(), keys, aggregations, true));
    }

    /**
     * Returns the ascending INT32 numbers of the rows whose rank in their group is at most {@code
     * k}, without sorting the groups. They include the first {@code k} rows by any order that
     * starts with this one. There may be no key.
     *
     * @param dense whether equal values count once, as in a dense rank
     */
    public ColumnVector leadingRows(int k, boolean dense, OrderByArg order) {
      Arguments.inRange(k, 1, Integer.MAX_VALUE, "k");
      return NativeGroupBy.leadingRows(
          table.open(), keys, options, Arguments.notNull(order, "order"), k, dense);
    }

    /**
     * Returns a line on the strategy that {@link #aggregate} would start with, the number of
     * groups that a sample of the keys suggests, and why. The wording may change.
     *
     * @throws CudfException if a kind is not available for its column's type
     */
    public String explain(GroupByAggregationOnColumn... aggregations) {
      AggregationOnColumn[] requests = Arguments.copyWithoutNulls(aggregations, "aggregations");
      return NativeGroupBy.explain(table.open(), keys, options, requests);
    }
  }

  /** Builds a small table from boxed values, any of which may be null. */
  public static final class TestBuilder {
    private final List<HostData> columns = new ArrayList<>();

    /** Starts with no columns. */
    public TestBuilder() {}

    /** Adds a BOOL8 column. */
    public TestBuilder column(Boolean... values) {
      return add(HostData.boxed(DType.BOOL8, values));
    }

    /** Adds an INT8 column. */
    public TestBuilder column(Byte... values) {
      return add(HostData.boxed(DType.INT8, values));
    }

    /** Adds an INT16 column. */
    public TestBuilder column(Short... values) {
      return add(HostData.boxed(DType.INT16, values));
    }

    /** Adds an INT32 column. */
    public TestBuilder column(Integer... values) {
      return add(HostData.boxed(DType.INT32, values));
    }

    /** Adds an INT64 column. */
    public TestBuilder column(Long... values) {
      return add(HostData.boxed(DType.INT64, values));
    }

    /** Adds a FLOAT32 column. */
    public TestBuilder column(Float... values) {
      return add(HostData.boxed(DType.FLOAT32, values));
    }

    /** Adds a FLOAT64 column. */
    public TestBuilder column(Double... values) {
      return add(HostData.boxed(DType.FLOAT64, values));
    }

    /** Adds a STRING column. */
    public TestBuilder column(String... values) {
      return add(HostData.boxed(DType.STRING, values));
    }

    /** Adds a column of lists of BOOL8. */
    public TestBuilder column(Boolean[]... lists) {
      return addLists(new BasicType(true, DType.BOOL8), lists);
    }

    /** Adds a column of lists of INT8. */
    public TestBuilder column(Byte[]... lists) {
      return addLists(new BasicType(true, DType.INT8), lists);
    }

    /** Adds a column of lists of INT16. */
    public TestBuilder column(Short[]... lists) {
      return addLists(new BasicType(true, DType.INT16), lists);
    }

    /** Adds a column of lists of INT32. */
    public TestBuilder column(Integer[]... lists) {
      return addLists(new BasicType(true, DType.INT32), lists);
    }

    /** Adds a column of lists of INT64. */
    public TestBuilder column(Long[]... lists) {
      return addLists(new BasicType(true, DType.INT64), lists);
    }

    /** Adds a column of lists of FLOAT32. */
    public TestBuilder column(Float[]... lists) {
      return addLists(new BasicType(true, DType.FLOAT32), lists);
    }

    /** Adds a column of lists of FLOAT64. */
    public TestBuilder column(Double[]... lists) {
      return addLists(new BasicType(true, DType.FLOAT64), lists);
    }

    /** Adds a column of lists of STRING. */
    public TestBuilder column(String[]... lists) {
      return addLists(new BasicType(true, DType.STRING), lists);
    }

    /** Adds a column of lists of any type. */
    public TestBuilder column(ListType type, List<?>... lists) {
      return add(HostData.nested(DType.LIST, type, lists));
    }

    /** Adds a column of structs. */
    public TestBuilder column(StructType type, StructData... structs) {
      return add(HostData.nested(DType.STRUCT, type, structs));
    }

    /** Adds a column of lists of structs. */
    public TestBuilder column(StructType type, StructData[]... lists) {
      return addLists(type, lists);
    }

    /** Adds a TIMESTAMP_DAYS column. */
    public TestBuilder timestampDayColumn(Integer... values) {
      return add(HostData.boxed(DType.TIMESTAMP_DAYS, values));
    }

    /** Adds a TIMESTAMP_SECONDS column. */
    public TestBuilder timestampSecondsColumn(Long... values) {
      return add(HostData.boxed(DType.TIMESTAMP_SECONDS, values));
    }

    /** Adds a TIMESTAMP_MILLISECONDS column. */
    public TestBuilder timestampMillisecondsColumn(Long... values) {
      return add(HostData.boxed(DType.TIMESTAMP_MILLISECONDS, values));
    }

    /** Adds a TIMESTAMP_MICROSECONDS column. */
    public TestBuilder timestampMicrosecondsColumn(Long... values) {
      return add(HostData.boxed(DType.TIMESTAMP_MICROSECONDS, values));
    }

    /** Adds a TIMESTAMP_NANOSECONDS column. */
    public TestBuilder timestampNanosecondsColumn(Long... values) {
      return add(HostData.boxed(DType.TIMESTAMP_NANOSECONDS, values));
    }

    /** Adds a DECIMAL32 column of unscaled values. */
    public TestBuilder decimal32Column(int scale, Integer... unscaledValues) {
      return add(HostData.boxed(Decimals.type32(scale), unscaledValues));
    }

    /** Adds a DECIMAL32 column of numbers rounded to the scale. */
    public TestBuilder decimal32Column(int scale, RoundingMode mode, Double... values) {
      return add(HostData.roundedDecimals(Decimals.type32(scale), mode, values));
    }

    /** Adds a DECIMAL32 column of decimal text rounded to the scale. */
    public TestBuilder decimal32Column(int scale, RoundingMode mode, String... values) {
      return add(HostData.roundedDecimals(Decimals.type32(scale), mode, values));
    }

    /** Adds a DECIMAL64 column of unscaled values. */
    public TestBuilder decimal64Column(int scale, Long... unscaledValues) {
      return add(HostData.boxed(Decimals.type64(scale), unscaledValues));
    }

    /** Adds a DECIMAL64 column of numbers rounded to the scale. */
    public TestBuilder decimal64Column(int scale, RoundingMode mode, Double... values) {
      return add(HostData.roundedDecimals(Decimals.type64(scale), mode, values));
    }

    /** Adds a DECIMAL64 column of decimal text rounded to the scale. */
    public TestBuilder decimal64Column(int scale, RoundingMode mode, String... values) {
      return add(HostData.roundedDecimals(Decimals.type64(scale), mode, values));
    }

    /** Adds a DECIMAL128 column of unscaled values. They are exact, so the mode has no effect. */
    public TestBuilder decimal128Column(
        int scale, RoundingMode mode, BigInteger... unscaledValues) {
      return add(HostData.boxed(Decimals.type128(scale), unscaledValues));
    }

    /** Copies the columns to the backend as a new table. */
    public Table build() {
      ColumnVector[] uploaded = NativeTransfers.uploadAll(columns.toArray(new HostData[0]));
      try {
        return new Table(uploaded);
      } finally {
        Results.closeFirst(uploaded.length, uploaded);
      }
    }

    private TestBuilder addLists(DataType elementType, Object[][] lists) {
      return add(HostData.nested(DType.LIST, new ListType(true, elementType), lists));
    }

    private TestBuilder add(HostData column) {
      columns.add(column);
      return this;
    }
  }
}
