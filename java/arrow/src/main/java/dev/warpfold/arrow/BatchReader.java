package dev.warpfold.arrow;

import dev.warpfold.Table;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;

/** Gives tables as Arrow batches. */
final class BatchReader extends ArrowReader {
  private final Iterator<Table> tables;
  private final List<String> names;
  private final List<StringFormat> formats;

  /** The batch that was exported to learn the schema, until it is loaded. */
  private VectorSchemaRoot first;

  BatchReader(BufferAllocator allocator, Iterator<Table> tables, List<String> names,
      List<StringFormat> formats) {
    super(allocator);
    this.tables = tables;
    this.names = names;
    this.formats = formats;
  }

  @Override
  protected Schema readSchema() {
    if (!tables.hasNext()) {
      throw new IllegalArgumentException("tables is empty; a schema needs one, even of no rows");
    }
    first = exportNext();
    return first.getSchema();
  }

  @Override
  public boolean loadNextBatch() throws IOException {
    Schema schema = getVectorSchemaRoot().getSchema();
    if (first == null && !tables.hasNext()) {
      return false;
    }
    try (VectorSchemaRoot batch = first == null ? exportNext() : first) {
      first = null;
      if (!batch.getSchema().equals(schema)) {
        throw new IllegalArgumentException(
            "a table has " + batch.getSchema() + " where the first has " + schema);
      }
      loadRecordBatch(new VectorUnloader(batch).getRecordBatch());
      return true;
    }
  }

  private VectorSchemaRoot exportNext() {
    try (Table table = tables.next()) {
      return ArrowExport.batch(allocator, table, names, null, formats);
    }
  }

  /** Nothing is read from a file or a connection. */
  @Override
  public long bytesRead() {
    return 0;
  }

  @Override
  protected void closeReadSource() {
    if (first != null) {
      first.close();
      first = null;
    }
  }
}
