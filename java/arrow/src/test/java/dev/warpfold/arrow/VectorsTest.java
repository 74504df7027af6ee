package dev.warpfold.arrow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.Backend;
import dev.warpfold.ColumnVector;
import dev.warpfold.CudfException;
import dev.warpfold.DType;
import dev.warpfold.HostColumnVector;
import dev.warpfold.HostColumnVector.BasicType;
import dev.warpfold.HostColumnVector.ListType;
import dev.warpfold.HostColumnVector.StructData;
import dev.warpfold.HostColumnVector.StructType;
import dev.warpfold.Warpfold;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.c.CDataDictionaryProvider;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.IntervalYearVector;
import org.apache.arrow.vector.LargeVarCharVector;
import org.apache.arrow.vector.TimeStampMicroTZVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.ViewVarCharVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.impl.UnionListWriter;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryEncoder;
import org.apache.arrow.vector.dictionary.DictionaryProvider.MapDictionaryProvider;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Single vectors, with Arrow's own readers and writers as the reference. */
class VectorsTest extends ArrowTestBase {
  private static final String LONG = "längér than the twelve bytes of a view";

  private static <T extends VariableWidthFieldVector> T filled(T vector, String... values) {
    vector.allocateNew(values.length);
    for (int row = 0; row < values.length; row++) {
      if (values[row] != null) {
        vector.setSafe(row, values[row].getBytes(StandardCharsets.UTF_8));
      }
    }
    vector.setValueCount(values.length);
    return vector;
  }

  private static HostColumnVector onHost(FieldVector vector) {
    try (ColumnVector column = ArrowImport.column(vector)) {
      return column.copyToHost();
    }
  }

  @ParameterizedTest
  @CsvSource(delimiter = '|', textBlock = """
      INT8 | Int(8, true) | 100
      INT16 | Int(16, true) | 100
      INT32 | Int(32, true) | 100
      INT64 | Int(64, true) | 100
      UINT8 | Int(8, false) | 100
      UINT16 | Int(16, false) | 100
      UINT32 | Int(32, false) | 100
      UINT64 | Int(64, false) | 100
      FLOAT32 | FloatingPoint(SINGLE) | 100.0
      FLOAT64 | FloatingPoint(DOUBLE) | 100.0
      BOOL8 | Bool | true
      TIMESTAMP_DAYS | Date(DAY) | 100
      TIMESTAMP_SECONDS | Timestamp(SECOND, null) | 1970-01-01T00:01:40
      TIMESTAMP_MILLISECONDS | Timestamp(MILLISECOND, null) | 1970-01-01T00:00:00.100
      TIMESTAMP_MICROSECONDS | Timestamp(MICROSECOND, null) | 1970-01-01T00:00:00.000100
      TIMESTAMP_NANOSECONDS | Timestamp(NANOSECOND, null) | 1970-01-01T00:00:00.000000100
      DURATION_DAYS | Duration(SECOND) | PT2400H
      DURATION_SECONDS | Duration(SECOND) | PT1M40S
      DURATION_MILLISECONDS | Duration(MILLISECOND) | PT0.1S
      DURATION_MICROSECONDS | Duration(MICROSECOND) | PT0.0001S
      DURATION_NANOSECONDS | Duration(NANOSECOND) | PT0.0000001S
      DECIMAL32 | Decimal(38, 2, 128) | 100.00
      DECIMAL64 | Decimal(38, 2, 128) | 100.00
      DECIMAL128 | Decimal(38, 2, 128) | 100.00
      """)
  void everyFixedWidthTypeGoesOutAndComesBack(DType.DTypeEnum id, String arrowType, String value) {
    DType type = id.name().startsWith("DECIMAL") ? DType.create(id, -2) : DType.create(id);
    try (ColumnVector numbers = ColumnVector.fromBoxedInts(0, null, 100);
        ColumnVector column = numbers.castTo(type);
        ColumnVector slice = column.subVector(1);
        FieldVector vector = ArrowExport.vector(allocator, slice, "näme");
        ColumnVector back = ArrowImport.column(vector)) {
      assertEquals("näme: " + arrowType, vector.getField().toString());
      assertEquals("[null, " + value + "]", vector.toString());
      assertEquals(vector.toString(), exported(back));
      boolean isWidened = type.isDecimalType() || type.equals(DType.DURATION_DAYS);
      assertTrue(isWidened || back.getType().equals(type), back.getType().toString());
    }
  }

  @Test
  void everyLayoutOfStringsComesIn() {
    String[] values = {"short", null, "", LONG, LONG + "!", null};
    Stream.of(new VarCharVector("x", allocator), new LargeVarCharVector("x", allocator),
        new ViewVarCharVector("x", allocator)).forEach(vector -> {
          try (vector;
              HostColumnVector none = onHost(vector);
              HostColumnVector host = onHost(filled(vector, values))) {
            assertEquals(DType.STRING, none.getType());
            assertEquals(values.length, host.getRowCount());
            for (int row = 0; row < values.length; row++) {
              assertEquals(values[row], host.isNull(row) ? null : host.getJavaString(row));
            }
          }
        });
  }

  @Test
  void bitsDecimalsAndZonedTimestampsComeIn() {
    try (BitVector bits = new BitVector("x", allocator);
        DecimalVector decimals = new DecimalVector("x", allocator, 30, 3);
        TimeStampMicroTZVector times = new TimeStampMicroTZVector("x", allocator, "Asia/Tokyo")) {
      BigDecimal large = new BigDecimal("-123456789012345678901234567.891");
      bits.setSafe(9, 1);
      decimals.setSafe(9, large);
      times.setSafe(9, 77L);
      Stream.<FieldVector>of(bits, decimals, times).forEach(vector -> vector.setValueCount(10));
      try (HostColumnVector flags = onHost(bits);
          HostColumnVector amounts = onHost(decimals);
          HostColumnVector instants = onHost(times)) {
        assertTrue(flags.getBoolean(9) && flags.getNullCount() == 9);
        assertEquals(large, amounts.getBigDecimal(9));
        assertEquals(DType.TIMESTAMP_MICROSECONDS, instants.getType());
        assertEquals(77, instants.getLong(9));
      }
    }
  }

  @Test
  void listsComeInAndTheirOffsetsAreChecked() {
    try (ListVector lists = ListVector.empty("x", allocator)) {
      UnionListWriter writer = lists.getWriter();
      writer.setPosition(1);
      writer.startList();
      writer.writeInt(4);
      writer.writeInt(5);
      writer.endList();
      lists.setValueCount(2);
      try (HostColumnVector host = onHost(lists)) {
        assertNull(host.getList(0));
        assertEquals(List.of(4, 5), host.getList(1));
      }
      lists.getOffsetBuffer().setInt(2 * Integer.BYTES, 1_000_000);
      assertRefused(IllegalArgumentException.class, () -> onHost(lists), "needs 1000000");
    }
  }

  @Test
  void slicesOfNestedColumnsGoOutAndComeBack() {
    StructType type = new StructType(true,
        new BasicType(true, DType.STRING), new ListType(true, new BasicType(true, DType.BOOL8)));
    try (ColumnVector structs = ColumnVector.fromStructs(type,
            new StructData("cut", List.of(false)),
            new StructData("a", Arrays.asList(true, null)),
            null,
            new StructData("b", List.of()));
        ColumnVector slice = structs.subVector(1);
        ColumnVector none = structs.subVector(0, 0);
        FieldVector vector = ArrowExport.vector(allocator, slice, "x");
        ColumnVector back = ArrowImport.column(vector)) {
      String expected = "[{'f0':'a','f1':[true,null]}, null, {'f0':'b','f1':[]}]";
      assertEquals(expected, vector.toString().replace('"', '\''));
      assertEquals(vector.toString(), exported(back));
      assertEquals("[]", exported(none));
    }
  }

  @Test
  void dictionariesStayEncodedBothWays() {
    try (VarCharVector words = filled(new VarCharVector("x", allocator), "tea", "coffee");
        VarCharVector rows = filled(new VarCharVector("x", allocator), "tea", null, "coffee")) {
      Dictionary dictionary = new Dictionary(words, new DictionaryEncoding(7, false, null));
      MapDictionaryProvider given = new MapDictionaryProvider(dictionary);
      try (IntVector indices = (IntVector) DictionaryEncoder.encode(rows, dictionary)) {
        try (ColumnVector column = ArrowImport.column(indices, given);
            CDataDictionaryProvider taken = new CDataDictionaryProvider();
            FieldVector out = ArrowExport.vector(allocator, column, "x", taken)) {
          assertEquals(DType.DICTIONARY32, column.getType());
          assertEquals(rows.toString(), exported(column));
          assertEquals("[1, null, 0]", out.toString());
          long id = out.getField().getDictionary().getId();
          assertEquals("[coffee, tea]", taken.lookup(id).getVector().toString());
        }
        assertRefused(IllegalArgumentException.class, () -> onHost(indices), "dictionary 7");
        indices.set(2, 2);
        assertRefused(
            IllegalArgumentException.class, () -> ArrowImport.column(indices, given), "row 2 is 2");
      }
    }
  }

  @Test
  void theCpuBackendSharesBuffersUntilTheLastUserCloses() {
    boolean shares = Warpfold.backend() == Backend.CPU;
    BigIntVector original = new BigIntVector("x", allocator);
    original.setSafe(1, 42);
    original.setValueCount(2);
    long address = original.getDataBufferAddress();
    ColumnVector column = ArrowImport.column(original);
    original.close();
    assertEquals(shares, allocator.getAllocatedMemory() > 0);
    try (FieldVector out = ArrowExport.vector(allocator, column, "x")) {
      column.close();
      assertEquals(shares, out.getDataBufferAddress() == address);
      assertEquals("[null, 42]", out.toString());
    }
  }

  @Test
  void malformedStringsAreRefused() {
    try (VarCharVector strings = filled(new VarCharVector("x", allocator), "ab", "c");
        ViewVarCharVector views = filled(new ViewVarCharVector("x", allocator), LONG)) {
      strings.getOffsetBuffer().setInt(Integer.BYTES, Integer.MAX_VALUE);
      assertRefused(IllegalArgumentException.class, () -> onHost(strings), "offset 2 is 3");
      strings.getOffsetBuffer().setInt(2 * Integer.BYTES, Integer.MAX_VALUE);
      assertRefused(IllegalArgumentException.class, () -> onHost(strings), "pass the end");
      views.getDataBuffer().setInt(3 * Integer.BYTES, Integer.MAX_VALUE);
      assertRefused(IllegalArgumentException.class, () -> onHost(views), "view of row 0");
    }
  }

  @Test
  void badArgumentsAreNamed() {
    try (IntervalYearVector months = new IntervalYearVector("x", allocator);
        ColumnVector column = ColumnVector.fromInts(1)) {
      assertRefused(CudfException.class, () -> onHost(months), "Interval");
      assertRefused(IllegalArgumentException.class, () -> ArrowImport.column(null), "vector");
      assertRefused(IllegalArgumentException.class,
          () -> ArrowExport.vector(allocator, column, "a\0b"), "schema");
      assertRefused(
          IllegalArgumentException.class, () -> CDataInterface.importColumn(0, 0), "schemaAddress");
      assertRefused(IllegalArgumentException.class,
          () -> CDataInterface.exportColumn(column, "x", false, 8, 3), "arrayAddress");
    }
  }
}
