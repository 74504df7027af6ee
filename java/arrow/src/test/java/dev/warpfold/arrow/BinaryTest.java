package dev.warpfold.arrow;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.ColumnVector;
import dev.warpfold.Table;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.junit.jupiter.api.Test;

/** Strings that are not text. */
class BinaryTest extends ArrowTestBase {
  private static final byte[] NOT_TEXT = {(byte) 0xFF, 0};
  private static final List<String> NAMES = List.of("name", "hash");
  private static final List<StringFormat> FORMATS = List.of(StringFormat.UTF8, StringFormat.BINARY);

  private ColumnVector hashes() {
    try (VarBinaryVector vector = new VarBinaryVector("hash", allocator)) {
      vector.setSafe(0, new byte[] {'a'});
      vector.setSafe(2, NOT_TEXT);
      vector.setValueCount(3);
      return ArrowImport.column(vector);
    }
  }

  private Table table() {
    try (ColumnVector names = ColumnVector.fromStrings("a", "b", "ç");
        ColumnVector hashes = hashes()) {
      return new Table(names, hashes);
    }
  }

  private static void assertIsTheTable(VectorSchemaRoot batch) {
    assertEquals("Schema<name: Utf8, hash: Binary>", batch.getSchema().toString());
    assertArrayEquals(NOT_TEXT, (byte[]) batch.getVector(1).getObject(2));
  }

  @Test
  void bytesAreRefusedAsTextAndGoOutAsBinary() {
    try (ColumnVector hashes = hashes();
        FieldVector back = ArrowExport.vector(allocator, hashes, "x", null, StringFormat.BINARY)) {
      assertRefused(IllegalArgumentException.class, () -> exported(hashes), "row 2 of column");
      assertTrue(back.isNull(1));
      assertArrayEquals(NOT_TEXT, ((VarBinaryVector) back).get(2));
    }
  }

  @Test
  void eachColumnOfATableHasItsOwnFormat() {
    try (Table table = table();
        VectorSchemaRoot batch = ArrowExport.batch(allocator, table, NAMES, null, FORMATS);
        Structs structs = new Structs(allocator)) {
      assertIsTheTable(batch);
      assertRefused(IllegalArgumentException.class,
          () -> ArrowExport.table(table, NAMES, structs.schema, structs.array), "column \"hash\"");
      assertRefused(IllegalArgumentException.class,
          () -> ArrowExport.table(table, NAMES, structs.schema, structs.array, List.of()),
          "0 string formats for 2 columns");
      ArrowExport.table(table, NAMES, structs.schema, structs.array, FORMATS);
      try (VectorSchemaRoot whole =
          Data.importVectorSchemaRoot(allocator, structs.lendArray(), structs.lendSchema(), null)) {
        assertIsTheTable(whole);
      }
    }
  }

  @Test
  void aStreamTakesFormatsToo() throws IOException {
    try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
      ArrowExport.stream(allocator, List.of(table()).iterator(), NAMES, stream, FORMATS);
      try (ArrowReader reader = Data.importArrayStream(allocator, stream)) {
        assertTrue(reader.loadNextBatch());
        assertIsTheTable(reader.getVectorSchemaRoot());
      }
    }
  }
}
