package dev.warpfold.arrow;

import static dev.warpfold.arrow.Structs.notNull;

import dev.warpfold.ColumnVector;
import dev.warpfold.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;

/**
 * Makes columns and tables of Arrow data. The caller closes each result.
 *
 * <p>A result may share the data's buffers and keep them allocated, so close it before their
 * allocator, and do not write to them while it is open. Malformed offsets, views and dictionary
 * indices throw {@link IllegalArgumentException}, and a type that no column holds throws {@link
 * dev.warpfold.CudfException}.
 */
public final class ArrowImport {
  private ArrowImport() {}

  /** Returns a column of a vector, which stays the caller's. */
  public static ColumnVector column(FieldVector vector) {
    return column(vector, null);
  }

  /** Returns a column of a vector whose dictionaries, if any, are in {@code dictionaries}. */
  public static ColumnVector column(FieldVector vector, DictionaryProvider dictionaries) {
    checkBuffers(notNull(vector, "vector"), dictionaries);
    try (Structs structs = new Structs(vector.getAllocator())) {
      Data.exportVector(vector.getAllocator(), vector, dictionaries, structs.array, structs.schema);
      return column(structs.schema, structs.array);
    }
  }

  /**
   * Returns a column of an array from any producer. Both structs are left released, even on
   * failure, and the caller still closes them.
   */
  public static ColumnVector column(ArrowSchema schema, ArrowArray array) {
    return consume(schema, array, CDataInterface::importColumn);
  }

  /** Returns a table of a batch, which stays the caller's. */
  public static Table table(VectorSchemaRoot batch) {
    return table(batch, null);
  }

  /** Returns a table of a batch whose dictionaries, if any, are in {@code dictionaries}. */
  public static Table table(VectorSchemaRoot batch, DictionaryProvider dictionaries) {
    List<ColumnVector> columns = new ArrayList<>();
    try {
      for (FieldVector vector : notNull(batch, "batch").getFieldVectors()) {
        columns.add(column(vector, dictionaries));
      }
      return new Table(columns.toArray(new ColumnVector[0]));
    } finally {
      columns.forEach(ColumnVector::close);
    }
  }

  /** Like {@link #column(ArrowSchema, ArrowArray)}, for a record batch. */
  public static Table table(ArrowSchema schema, ArrowArray array) {
    return consume(schema, array, CDataInterface::importTable);
  }

  /**
   * Returns the reader's batches as tables, and takes the reader over. If it refills its vectors in
   * place, which Arrow's file and stream readers do not, close each table before the next.
   */
  public static TableReader stream(ArrowReader reader) {
    return new TableReader.OfReader(notNull(reader, "reader"));
  }

  /**
   * Returns the batches of a C stream as tables. The stream is moved out of its struct, which the
   * caller still closes.
   */
  public static TableReader stream(BufferAllocator allocator, ArrowArrayStream stream) {
    return new TableReader.OfStream(notNull(allocator, "allocator"), notNull(stream, "stream"));
  }

  private static <T> T consume(
      ArrowSchema schema, ArrowArray array, BiFunction<Long, Long, T> importer) {
    long schemaAddress = notNull(schema, "schema").memoryAddress();
    long arrayAddress = notNull(array, "array").memoryAddress();
    try {
      return importer.apply(schemaAddress, arrayAddress);
    } finally {
      Structs.release(schema, array);
    }
  }

  /** The C structs carry no buffer's size, so only this side can see that one is too short. */
  private static void checkBuffers(FieldVector vector, DictionaryProvider dictionaries) {
    if (vector.getValueCount() > 0 && !fitsItsBuffers(vector)) {
      throw new IllegalArgumentException(
          "the rows or offsets of " + vector.getField() + " pass the end of a buffer");
    }
    vector.getChildrenFromFields().forEach(child -> checkBuffers(child, dictionaries));
    DictionaryEncoding encoding = vector.getField().getDictionary();
    if (encoding != null) {
      Dictionary dictionary = dictionaries == null ? null : dictionaries.lookup(encoding.getId());
      if (dictionary == null) {
        throw new IllegalArgumentException(
            vector.getField() + " needs a DictionaryProvider with dictionary " + encoding.getId());
      }
      checkBuffers(dictionary.getVector(), dictionaries);
    }
  }

  private static boolean fitsItsBuffers(FieldVector vector) {
    try {
      // Each comes with its writer index at the end of what the rows use.
      return vector.getFieldBuffers().stream()
          .allMatch(buffer -> buffer.writerIndex() <= buffer.capacity());
    } catch (IndexOutOfBoundsException lastOffsetIsMissing) {
      return false;
    }
  }
}
