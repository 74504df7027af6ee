package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.decimal;
import static dev.warpfold.Checks.row;
import static dev.warpfold.Checks.rowsOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class ParquetTest {
  private static final Class<IllegalArgumentException> MALFORMED = IllegalArgumentException.class;

  @TempDir File folder;
  private File file;
  private List<List<Object>> rows;

  @BeforeEach
  void writeFile() {
    file = new File(folder, "sales.parquet");
    try (Table table = new Table.TestBuilder().column("é", null).column(1, 2)
        .decimal64Column(-2, 150L, null).timestampMillisecondsColumn(1500L, -1L).build()) {
      table.writeParquet(file, "city", "n", "prix.€", "at");
      rows = rowsOf(table);
    }
  }

  private static ParquetOptions only(String... columns) {
    return ParquetOptions.builder().includeColumn(columns).build();
  }

  @Test
  void readsFilesFoldersAndBytes() throws IOException {
    byte[] bytes = Files.readAllBytes(file.toPath());
    byte[] padded = new byte[bytes.length + 5];
    System.arraycopy(bytes, 0, padded, 3, bytes.length);
    List<?>[] expected = rows.toArray(new List<?>[0]);
    assertRows(Table.readParquet(file), expected);
    assertRows(Table.readParquet(folder), expected);
    assertRows(Table.readParquet(bytes), expected);
    assertRows(Table.readParquet(ParquetOptions.DEFAULT, padded, 3, bytes.length), expected);
    assertRefused(MALFORMED,
        () -> Table.readParquet(ParquetOptions.DEFAULT, padded, 6, bytes.length), "len");
  }

  @Test
  void readsTheIncludedColumnsInTheirOrder() {
    ParquetOptions options = ParquetOptions.builder()
        .includeColumn(List.of("prix.€")).includeColumn("CITY", false).build();
    assertRows(Table.readParquet(options, file), row(decimal("1.50"), "é"), row(null, null));
    assertRefused(MALFORMED, () -> Table.readParquet(only("town"), file), "\"town\"", "\"city\"");
    assertRefused(
        CudfException.class, () -> ParquetOptions.builder().includeColumn("city", true), "city");
  }

  @Test
  void convertsTimestampsToTheUnit() {
    ParquetOptions.Builder options = ParquetOptions.builder().includeColumn("at");
    Table seconds = Table.readParquet(options.withTimeUnit(DType.TIMESTAMP_SECONDS).build(), file);
    assertEquals(DType.TIMESTAMP_SECONDS, seconds.getColumn(0).getType());
    assertRows(seconds, row(1L), row(-1L));
    assertRows(
        Table.readParquet(options.withTimeUnit(DType.EMPTY).build(), file), row(1500L), row(-1L));
    assertRefused(MALFORMED, () -> options.withTimeUnit(DType.INT64), "INT64");
  }

  @Test
  void readsInChunks() {
    try (ColumnVector column = ColumnVector.fromLongs(LongStream.range(0, 50_000).toArray());
        Table table = new Table(column)) {
      table.writeParquet(file, true, "n");
    }
    for (int limit : new int[] {0, 80_000}) {
      ParquetChunkedReader reader = new ParquetChunkedReader(limit, limit, only("n"), file);
      long next = 0;
      while (reader.hasNext()) {
        try (Table chunk = reader.readChunk();
            HostColumnVector values = chunk.getColumn(0).copyToHost()) {
          long count = chunk.getRowCount();
          assertTrue(limit == 0 ? count == 50_000 : count * Long.BYTES <= limit);
          for (int i = 0; i < count; i++) {
            assertEquals(next++, values.getLong(i));
          }
        }
      }
      assertEquals(50_000, next);
      assertNull(reader.readChunk());
      reader.close();
      assertRefused(IllegalStateException.class, reader::hasNext, "closed");
    }
    assertRefused(MALFORMED, () -> new ParquetChunkedReader(-1, file), "chunkSizeByteLimit");
  }

  @Test
  void readerClosedEarlyFreesWhatItReadAhead() {
    try (ParquetChunkedReader reader = new ParquetChunkedReader(1, file)) {
      assertRows(reader.readChunk(), rows.get(0));
      assertTrue(reader.hasNext());
    }
  }

  @Test
  void badFilesAreNamed() throws IOException {
    Class<DataFileException> bad = DataFileException.class;
    assertRefused(bad, () -> Table.readParquet(new File(folder, "absent")), "absent");
    byte[] bytes = Files.readAllBytes(file.toPath());
    Files.write(file.toPath(), Arrays.copyOf(bytes, bytes.length / 2));
    assertRefused(bad, () -> Table.readParquet(file), "sales.parquet", "truncated");

    Arrays.fill(bytes, 4, 20, (byte) -1);
    Files.write(file.toPath(), bytes);
    try (ParquetChunkedReader reader = new ParquetChunkedReader(0, file)) {
      assertRefused(bad, reader::readChunk, "sales.parquet", "\"city\"");
      assertRefused(bad, reader::hasNext, "sales.parquet", "\"city\"");
    }
    assertRows(Table.readParquet(only("n"), file), row(1), row(2));
  }

  @Test
  void writingReplacesNothingUnasked() {
    File other = new File(folder, "other");
    try (Table table = new Table.TestBuilder().column(9).build()) {
      assertRefused(DataFileException.class, () -> table.writeParquet(file, "n"), "exists");
      assertRefused(MALFORMED, () -> table.writeParquet(other, "n", "m"), "2 names");
    }
    assertFalse(other.exists());
    assertRows(Table.readParquet(only("n"), file), row(1), row(2));
  }
}
