package dev.warpfold.arrow;

import static dev.warpfold.arrow.Structs.notNull;

import dev.warpfold.ColumnVector;
import dev.warpfold.ColumnView;
import dev.warpfold.DType;
import dev.warpfold.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.CDataDictionaryProvider;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;

/**
 * Makes Arrow data of columns and tables. The caller closes each result, and may close the column
 * or table first. A result may share the column's buffers, so do not write to it.
 *
 * <p>Every decimal becomes a 128-bit one, and DURATION_DAYS becomes seconds. A struct's fields are
 * named {@code f0}, {@code f1} and so on. Strings must be UTF-8, unless their column is given
 * {@link StringFormat#BINARY}.
 */
public final class ArrowExport {
  private ArrowExport() {}

  /** Returns a vector of a column. A dictionary is decoded. */
  public static FieldVector vector(BufferAllocator allocator, ColumnView column, String name) {
    return vector(allocator, column, name, null);
  }

  /** Returns a vector of a column. A dictionary's values go into {@code dictionaries}, if given. */
  public static FieldVector vector(
      BufferAllocator allocator,
      ColumnView column,
      String name,
      CDataDictionaryProvider dictionaries) {
    return vector(allocator, column, name, dictionaries, StringFormat.UTF8);
  }

  /** Returns a vector of a column, with its strings in a format. The provider may be null. */
  public static FieldVector vector(
      BufferAllocator allocator,
      ColumnView column,
      String name,
      CDataDictionaryProvider dictionaries,
      StringFormat format) {
    if (notNull(column, "column").getType().equals(DType.DICTIONARY32) && dictionaries == null) {
      try (ColumnVector decoded = ColumnVector.concatenate(column)) {
        return vector(allocator, decoded, name, null, format);
      }
    }
    try (Structs structs = new Structs(allocator)) {
      column(column, name, structs.schema, structs.array, format);
      return Data.importVector(allocator, structs.lendArray(), structs.lendSchema(), dictionaries);
    }
  }

  /** Fills two empty structs with a column, for any consumer, which must release them. */
  public static void column(ColumnView column, String name, ArrowSchema schema, ArrowArray array) {
    column(column, name, schema, array, StringFormat.UTF8);
  }

  /** Fills two empty structs with a column, with its strings in a format. */
  public static void column(
      ColumnView column, String name, ArrowSchema schema, ArrowArray array, StringFormat format) {
    CDataInterface.exportColumn(column, name, isBinary(format),
        notNull(schema, "schema").memoryAddress(), notNull(array, "array").memoryAddress());
  }

  /** Returns a batch of a table, with one name for each column. Dictionaries are decoded. */
  public static VectorSchemaRoot batch(BufferAllocator allocator, Table table, List<String> names) {
    return batch(allocator, table, names, null);
  }

  /** Returns a batch of a table. Dictionaries' values go into {@code dictionaries}, if given. */
  public static VectorSchemaRoot batch(
      BufferAllocator allocator,
      Table table,
      List<String> names,
      CDataDictionaryProvider dictionaries) {
    return batch(allocator, table, names, dictionaries, allUtf8(names));
  }

  /** Returns a batch of a table, with one string format for each column. */
  public static VectorSchemaRoot batch(
      BufferAllocator allocator,
      Table table,
      List<String> names,
      CDataDictionaryProvider dictionaries,
      List<StringFormat> formats) {
    checkOneEach(table, notNull(names, "names"), "names");
    checkOneEach(table, notNull(formats, "formats"), "string formats");
    List<FieldVector> vectors = new ArrayList<>();
    try {
      for (String name : names) {
        int at = vectors.size();
        vectors.add(vector(allocator, table.getColumn(at), name, dictionaries, formats.get(at)));
      }
      return new VectorSchemaRoot(vectors);
    } catch (RuntimeException | Error failure) {
      vectors.forEach(FieldVector::close);
      throw failure;
    }
  }

  /** Like {@link #column}, as a record batch with one name for each column. */
  public static void table(Table table, List<String> names, ArrowSchema schema, ArrowArray array) {
    table(table, names, schema, array, allUtf8(names));
  }

  /** Fills two empty structs with a record batch, with one string format for each column. */
  public static void table(Table table, List<String> names, ArrowSchema schema, ArrowArray array,
      List<StringFormat> formats) {
    boolean[] areBinary = new boolean[notNull(formats, "formats").size()];
    for (int i = 0; i < areBinary.length; i++) {
      areBinary[i] = isBinary(formats.get(i));
    }
    CDataInterface.exportTable(table, notNull(names, "names").toArray(new String[0]), areBinary,
        notNull(schema, "schema").memoryAddress(), notNull(array, "array").memoryAddress());
  }

  /**
   * Returns a reader with a batch for each table. It closes each table that it takes. There must be
   * at least one, to give the schema, and all must have the same types. Dictionaries are decoded.
   */
  public static ArrowReader reader(
      BufferAllocator allocator, Iterator<Table> tables, List<String> names) {
    return reader(allocator, tables, names, allUtf8(names));
  }

  /** Returns a reader with a batch for each table, with one string format for each column. */
  public static ArrowReader reader(BufferAllocator allocator, Iterator<Table> tables,
      List<String> names, List<StringFormat> formats) {
    return new BatchReader(notNull(allocator, "allocator"), notNull(tables, "tables"),
        new ArrayList<>(notNull(names, "names")), new ArrayList<>(notNull(formats, "formats")));
  }

  /** Like {@link #reader}, into an empty C stream, which its consumer must release. */
  public static void stream(
      BufferAllocator allocator, Iterator<Table> tables, List<String> names, ArrowArrayStream out) {
    stream(allocator, tables, names, out, allUtf8(names));
  }

  /** Fills an empty C stream, with one string format for each column. */
  public static void stream(BufferAllocator allocator, Iterator<Table> tables, List<String> names,
      ArrowArrayStream out, List<StringFormat> formats) {
    ArrowReader reader = reader(allocator, tables, names, formats);
    Data.exportArrayStream(allocator, reader, notNull(out, "out"));
  }

  private static boolean isBinary(StringFormat format) {
    return notNull(format, "format") == StringFormat.BINARY;
  }

  private static List<StringFormat> allUtf8(List<String> names) {
    return Collections.nCopies(notNull(names, "names").size(), StringFormat.UTF8);
  }

  private static void checkOneEach(Table table, List<?> items, String what) {
    int count = notNull(table, "table").getNumberOfColumns();
    if (items.size() != count) {
      throw new IllegalArgumentException(
          "there are " + items.size() + " " + what + " for " + count + " columns");
    }
  }
}
