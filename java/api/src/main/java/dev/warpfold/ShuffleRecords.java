package dev.warpfold;

import dev.warpfold.HostColumnVector.DataType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/**
 * Writes the records of a shuffle, and reads many of them as one table. It serves the Spark plugin
 * of the same release, and may change in any other. An instance holds only heap memory.
 */
public final class ShuffleRecords {
  /** The places of the ints that start a record. */
  private static final int MARK = 0;
  private static final int PARTITION = 4;
  private static final int ROWS = 8;
  private static final int DECODED_BYTES = 12;
  private static final int HEADER_BYTES = 16;

  private final DataType[] types;

  /** Where each column's own node is, among those of all the columns and their children. */
  private final int[] firstNodes;

  private byte[] bytes = new byte[0];
  private int[] bounds = new int[16];
  private int count;
  private int rows;
  private long decodedBytes;

  /** Starts with no records. Those that are added must have columns of these types. */
  public ShuffleRecords(List<DataType> types) {
    this.types = Arguments.copyWithoutNulls(
        Arguments.notNull(types, "types").toArray(new DataType[0]), "types");
    firstNodes = new int[this.types.length];
    for (int i = 1; i < firstNodes.length; i++) {
      firstNodes[i] = firstNodes[i - 1] + countNodes(this.types[i - 1]);
    }
  }

  /** Returns a record for each partition that Spark's hash of the keys sends a row to. */
  public static byte[][] byHash(Table table, Table keys, int partitions) {
    return write(table, keys, true, partitions);
  }

  /** As {@link #byHash}, given a table whose one INT32 column has each row's partition. */
  public static byte[][] byNumber(Table table, Table numbers, int partitions) {
    return write(table, numbers, false, partitions);
  }

  private static byte[][] write(Table table, Table keys, boolean isHashed, int partitions) {
    Arguments.notNull(keys, "keys");
    return NativeTables.withHandles(Arguments.notNull(table, "table"), columns ->
        NativeTables.withHandles(keys, by -> divide(columns, by, isHashed, partitions)));
  }

  /** Returns whether the bytes start as a record does, which is with a negative int. */
  public static boolean isRecord(byte[] bytes) {
    return field(bytes, MARK) < 0;
  }

  /** Returns the partition that a record was written for. */
  public static int partitionOf(byte[] record) {
    return field(record, PARTITION);
  }

  /** Returns about the bytes that a record's rows take as columns. */
  public static int decodedBytesOf(byte[] record) {
    return field(record, DECODED_BYTES);
  }

  private static int field(byte[] record, int at) {
    if (Arguments.notNull(record, "record").length < at + Integer.BYTES) {
      throw new IllegalArgumentException(
          "record has " + record.length + " bytes; its header takes " + HEADER_BYTES);
    }
    return ByteBuffer.wrap(record).order(ByteOrder.LITTLE_ENDIAN).getInt(at);
  }

  /** Copies the record that starts the array, to follow those that it has. */
  public synchronized void add(byte[] record, int length) {
    if (!isRecord(record) || length < HEADER_BYTES || length > record.length) {
      throw new IllegalArgumentException(
          "the first " + length + " of " + record.length + " bytes are not a record");
    }
    int allRows = Math.addExact(rows, Arguments.notNegative(field(record, ROWS), "its rows"));
    int start = bounds[count];
    int end = Math.addExact(start, length);
    if (end > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(end, start + start / 2));
    }
    if (count + 2 > bounds.length) {
      bounds = Arrays.copyOf(bounds, 2 * bounds.length);
    }
    System.arraycopy(record, 0, bytes, start, length);
    bounds[++count] = end;
    rows = allRows;
    decodedBytes += decodedBytesOf(record);
  }

  /** Drops the records, and keeps their room for the next. */
  public synchronized void clear() {
    count = 0;
    rows = 0;
    decodedBytes = 0;
  }

  /** Returns the rows of all the records. */
  public synchronized int getRowCount() {
    return rows;
  }

  /** Returns the total of {@link #decodedBytesOf} each record. */
  public synchronized long getDecodedBytes() {
    return decodedBytes;
  }

  /** Decodes one column of all the records into the backend's memory. */
  public synchronized ColumnVector toBackend(int column) {
    Arguments.index(column, types.length, "column");
    NativeRuntime.requireBackend();
    return toBackend(types[column], firstNodes[column]);
  }

  private ColumnVector toBackend(DataType type, int node) {
    ColumnVector[] children = new ColumnVector[type.getNumChildren()];
    int made = 0;
    try {
      for (int next = node + 1; made < children.length; made++) {
        children[made] = toBackend(type.getChild(made), next);
        next += countNodes(type.getChild(made));
      }
      long[] handles = NativeNested.handles(children);
      return Results.vector(readColumn(bytes, bounds(), node, type.getType().toWord(), handles));
    } finally {
      Results.closeFirst(made, children);
    }
  }

  /** Decodes one column of all the records onto the heap, which takes none of that memory. */
  public synchronized ColumnArrays toHeap(int column) {
    Arguments.index(column, types.length, "column");
    NativeRuntime.requireLibrary();
    return new ColumnArrays(toHeap(types[column], firstNodes[column], rows));
  }

  private HostData toHeap(DataType type, int node, int rows) {
    Object[] parts = readArrays(bytes, bounds(), node, type.getType().toWord());
    int[] offsets = (int[]) parts[1];
    int childRows = offsets == null ? rows : offsets[offsets.length - 1];
    HostData[] children = new HostData[type.getNumChildren()];
    for (int i = 0, next = node + 1; i < children.length; next += countNodes(type.getChild(i++))) {
      children[i] = toHeap(type.getChild(i), next, childRows);
    }
    Object values = type.getType().isNestedType() ? null : parts[0];
    return new HostData(type.getType(), rows, values, offsets, (byte[]) parts[2], children);
  }

  private int[] bounds() {
    return Arrays.copyOf(bounds, count + 1);
  }

  private static int countNodes(DataType type) {
    int nodes = 1;
    for (int i = 0; i < type.getNumChildren(); i++) {
      nodes += countNodes(type.getChild(i));
    }
    return nodes;
  }

  private static native byte[][] divide(
      long[] table, long[] keys, boolean isHashed, int partitions);

  private static native long[] readColumn(
      byte[] bytes, int[] bounds, int node, long type, long[] children);

  private static native Object[] readArrays(byte[] bytes, int[] bounds, int node, long type);
}
