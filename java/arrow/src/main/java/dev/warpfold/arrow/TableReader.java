package dev.warpfold.arrow;

import dev.warpfold.Table;
import dev.warpfold.query.Field;
import dev.warpfold.query.Query;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.CDataDictionaryProvider;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;

/** The batches of an Arrow stream, one table at a time. {@link ArrowImport#stream} makes one. */
public abstract class TableReader implements Closeable {
  private boolean closed;

  private TableReader() {}

  /** Returns the names and Arrow types of the columns. */
  public final synchronized Schema schema() throws IOException {
    checkOpen();
    return readSchema();
  }

  /** Returns the next table, which the caller closes, or null after the last. */
  public final synchronized Table next() throws IOException {
    checkOpen();
    return readTable();
  }

  /**
   * Returns a query of the batches that are left, which can run once, while this is open. It may
   * keep a batch until it ends, so the producer must not refill its vectors in place.
   */
  public final synchronized Query query() throws IOException {
    checkOpen();
    return Query.of(readFields(), this::next);
  }

  /** Closes the stream, unless that was done. The tables that it gave stay usable. */
  @Override
  public final synchronized void close() throws IOException {
    if (!closed) {
      closed = true;
      closeSource();
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("this TableReader is closed");
    }
  }

  abstract Schema readSchema() throws IOException;

  abstract List<Field> readFields() throws IOException;

  abstract Table readTable() throws IOException;

  abstract void closeSource() throws IOException;

  static final class OfReader extends TableReader {
    private final ArrowReader reader;

    OfReader(ArrowReader reader) {
      this.reader = reader;
    }

    @Override
    Schema readSchema() throws IOException {
      return reader.getVectorSchemaRoot().getSchema();
    }

    @Override
    List<Field> readFields() throws IOException {
      return QueryTypes.of(readSchema(), reader);
    }

    @Override
    Table readTable() throws IOException {
      return reader.loadNextBatch()
          ? ArrowImport.table(reader.getVectorSchemaRoot(), reader)
          : null;
    }

    @Override
    void closeSource() throws IOException {
      reader.close();
    }
  }

  /** Bypasses Arrow's vectors, whose importer ignores the offset of a sliced array. */
  static final class OfStream extends TableReader {
    private final BufferAllocator allocator;
    private final ArrowArrayStream stream;

    OfStream(BufferAllocator allocator, ArrowArrayStream source) {
      ArrowArrayStream.Snapshot contents = source.snapshot();
      if (contents.release == 0) {
        throw new IllegalArgumentException("stream has been released");
      }
      this.allocator = allocator;
      stream = ArrowArrayStream.allocateNew(allocator);
      stream.save(contents);
      source.markReleased();
    }

    @Override
    Schema readSchema() throws IOException {
      try (Structs structs = new Structs(allocator);
          CDataDictionaryProvider dictionaries = new CDataDictionaryProvider()) {
        stream.getSchema(structs.schema);
        return Data.importSchema(allocator, structs.lendSchema(), dictionaries);
      }
    }

    @Override
    List<Field> readFields() throws IOException {
      try (Structs structs = new Structs(allocator);
          CDataDictionaryProvider dictionaries = new CDataDictionaryProvider()) {
        stream.getSchema(structs.schema);
        Schema schema = Data.importSchema(allocator, structs.lendSchema(), dictionaries);
        return QueryTypes.of(schema, dictionaries);
      }
    }

    @Override
    Table readTable() throws IOException {
      try (Structs structs = new Structs(allocator)) {
        stream.getSchema(structs.schema);
        stream.getNext(structs.array);
        boolean isEnd = structs.array.snapshot().release == 0;
        return isEnd ? null : ArrowImport.table(structs.schema, structs.array);
      }
    }

    @Override
    void closeSource() {
      try (stream) {
        stream.release();
      }
    }
  }
}
