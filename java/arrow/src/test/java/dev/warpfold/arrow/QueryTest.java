package dev.warpfold.arrow;

import static dev.warpfold.query.Expr.col;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.warpfold.query.NamedTable;
import dev.warpfold.query.Query;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.TimeStampMilliTZVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider.MapDictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.junit.jupiter.api.Test;

/** A stream as the source of a query. */
class QueryTest extends ArrowTestBase {
  /** Batch {@code i} has one row: tea, at {@code i} seconds, for 1.50. */
  private ArrowReader sales(int batches) throws IOException {
    DictionaryEncoding encoding = new DictionaryEncoding(1, false, new ArrowType.Int(32, true));
    FieldType encoded = new FieldType(true, encoding.getIndexType(), encoding);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (VarCharVector drinks = new VarCharVector("drinks", allocator);
        IntVector drink = new IntVector("drink", encoded, allocator);
        TimeStampMilliTZVector at = new TimeStampMilliTZVector("at", allocator, "UTC");
        DecimalVector price = new DecimalVector("price", allocator, 5, 2);
        VectorSchemaRoot root = VectorSchemaRoot.of(drink, at, price)) {
      drinks.setSafe(0, "tea".getBytes(StandardCharsets.UTF_8));
      drinks.setValueCount(1);
      MapDictionaryProvider provider = new MapDictionaryProvider(new Dictionary(drinks, encoding));
      try (ArrowStreamWriter writer = new ArrowStreamWriter(root, provider, bytes)) {
        for (int i = 0; i < batches; i++) {
          drink.setSafe(0, 0);
          at.setSafe(0, 1000L * i);
          price.setSafe(0, new BigDecimal("1.50"));
          root.setRowCount(1);
          writer.writeBatch();
        }
      }
    }
    return new ArrowStreamReader(new ByteArrayInputStream(bytes.toByteArray()), allocator);
  }

  private static List<List<Object>> totals(TableReader reader) throws IOException {
    try (reader) {
      Query sales = reader.query();
      assertEquals(
          "[drink: STRING, at: TIMESTAMP, price: DECIMAL(5, 2)]", sales.schema().toString());
      Query totals = sales.groupBy("drink").aggregate(col("at").max(), col("price").mean());
      try (NamedTable result = totals.collect()) {
        return result.rows();
      }
    }
  }

  @Test
  void aQueryHasTheStreamsTypes() throws IOException {
    List<List<Object>> expected =
        List.of(List.of("tea", Instant.ofEpochSecond(2), new BigDecimal("1.500000")));
    assertEquals(expected, totals(ArrowImport.stream(sales(3))));
    assertEquals(List.of(), totals(ArrowImport.stream(sales(0))));
    try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
      Data.exportArrayStream(allocator, sales(3), stream);
      assertEquals(expected, totals(ArrowImport.stream(allocator, stream)));
    }
  }
}
