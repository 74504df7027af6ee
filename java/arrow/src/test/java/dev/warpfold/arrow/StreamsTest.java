package dev.warpfold.arrow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.warpfold.Table;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.junit.jupiter.api.Test;

/** Batches, and streams of them. */
class StreamsTest extends ArrowTestBase {
  private static final List<String> NAMES = List.of("drink", "cups");
  private static final List<String> BATCHES =
      List.of("[tea, null][1, 2]", "[][]", "[coffee][null]");

  private static Table table(String[] drinks, Long... cups) {
    return new Table.TestBuilder().column(drinks).column(cups).build();
  }

  private static Table first() {
    return table(new String[] {"tea", null}, 1L, 2L);
  }

  private static Iterator<Table> tables() {
    return Stream.<Supplier<Table>>of(StreamsTest::first, () -> table(new String[0]),
        () -> table(new String[] {"coffee"}, (Long) null)).map(Supplier::get).iterator();
  }

  private String rows(Table table) {
    return exported(table.getColumn(0)) + exported(table.getColumn(1));
  }

  /** Looks at the tables only when the stream is closed, which must not have affected them. */
  private void assertGivesTheTables(TableReader reader) throws IOException {
    List<Table> tables = new ArrayList<>();
    try (reader) {
      assertEquals("Schema<drink: Utf8, cups: Int(64, true)>", reader.schema().toString());
      for (Table table = reader.next(); table != null; table = reader.next()) {
        tables.add(table);
      }
      assertNull(reader.next());
    }
    assertRefused(IllegalStateException.class, reader::next, "closed");
    assertEquals(BATCHES, tables.stream().map(this::rows).toList());
    tables.forEach(Table::close);
  }

  @Test
  void aBatchGoesOutAndComesBack() {
    try (Table table = first();
        VectorSchemaRoot batch = ArrowExport.batch(allocator, table, NAMES);
        Table back = ArrowImport.table(batch)) {
      assertEquals("drink\tcups\ntea\t1\nnull\t2\n", batch.contentToTSVString());
      assertEquals(BATCHES.get(0), rows(back));
      assertRefused(IllegalArgumentException.class,
          () -> ArrowExport.batch(allocator, table, List.of("one")), "1 names for 2");
    }
  }

  @Test
  void structsKeepTheirOffsetAndAreConsumedOnce() {
    try (Table table = first();
        Structs structs = new Structs(allocator)) {
      ArrowExport.table(table, NAMES, structs.schema, structs.array);
      ArrowArray.Snapshot slice = structs.array.snapshot();
      slice.offset = 1;
      slice.length = 1;
      structs.array.save(slice);
      try (Table back = ArrowImport.table(structs.schema, structs.array)) {
        assertEquals("[null][2]", rows(back));
      }
      assertRefused(IllegalArgumentException.class,
          () -> ArrowImport.table(structs.schema, structs.array), "released");

      ArrowExport.column(table.getColumn(1), "x", structs.schema, structs.array);
      assertRefused(IllegalArgumentException.class,
          () -> ArrowImport.table(structs.schema, structs.array), "a batch is a struct");
    }
  }

  @Test
  void tablesPassThroughArrowsStreamFormat() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ArrowReader reader = ArrowExport.reader(allocator, tables(), NAMES);
        ArrowStreamWriter writer =
            new ArrowStreamWriter(reader.getVectorSchemaRoot(), null, bytes)) {
      while (reader.loadNextBatch()) {
        writer.writeBatch();
      }
    }
    assertGivesTheTables(ArrowImport.stream(
        new ArrowStreamReader(new ByteArrayInputStream(bytes.toByteArray()), allocator)));
  }

  @Test
  void tablesPassThroughTheStreamInterface() throws IOException {
    try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
      ArrowExport.stream(allocator, tables(), NAMES, stream);
      assertGivesTheTables(ArrowImport.stream(allocator, stream));
      assertRefused(
          IllegalArgumentException.class, () -> ArrowImport.stream(allocator, stream), "released");

      ArrowExport.stream(allocator, tables(), NAMES, stream);
      assertGivesTheTables(ArrowImport.stream(Data.importArrayStream(allocator, stream)));
    }
  }

  @Test
  void aStreamMayBeClosedEarlyAndReportsItsProducersFailure() throws IOException {
    try (ArrowReader reader = ArrowExport.reader(allocator, tables(), NAMES)) {
      assertEquals(2, reader.getVectorSchemaRoot().getFieldVectors().size());
    }
    try (ArrowReader reader = ArrowExport.reader(allocator, Collections.emptyIterator(), NAMES)) {
      assertRefused(IllegalArgumentException.class, reader::loadNextBatch, "empty");
    }
    Table narrower = new Table.TestBuilder().column("tea").column(1).build();
    try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
      ArrowExport.stream(allocator, List.of(first(), narrower).iterator(), NAMES, stream);
      try (TableReader reader = ArrowImport.stream(allocator, stream)) {
        reader.next().close();
        assertRefused(IOException.class, reader::next, "Int(32, true)");
      }
    }
  }
}
