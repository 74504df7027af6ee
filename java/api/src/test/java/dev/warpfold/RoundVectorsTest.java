package dev.warpfold;

import static dev.warpfold.Checks.decimal;
import static dev.warpfold.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.warpfold.DType.DTypeEnum;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Every answer recorded from Spark's {@code round} and {@code bround}. */
@ExtendWith(NoLeaks.class)
class RoundVectorsTest {
  /** One line of the file. */
  private static final class Vector {
    final String line;
    final DType type;
    final int places;
    final RoundMode mode;
    final Object input;
    final Object expected;
    final boolean overflows;

    Vector(String line) {
      String[] fields = line.split("\t", -1);
      this.line = line;
      type = parseType(fields[0]);
      input = parse(fields[1]);
      places = Integer.parseInt(fields[2]);
      mode = RoundMode.valueOf(fields[3]);
      String answer = fields[7].equals("1") ? fields[8] : fields[4];
      boolean sparkRaises = answer.equals("overflow");
      if (type.isDecimalType()) {
        // Spark's limit is a precision, and ours the storage.
        BigDecimal exact = sparkRaises
            ? ((BigDecimal) input).setScale(places, RoundingMode.valueOf(mode.name()))
            : decimal(answer).setScale(places);
        BigInteger wrapped = wrap(exact.unscaledValue(), 8 * type.getSizeInBytes());
        overflows = !wrapped.equals(exact.unscaledValue());
        expected = new BigDecimal(wrapped, places);
      } else {
        overflows = sparkRaises;
        expected = parse(sparkRaises ? fields[6] : answer);
      }
    }

    private static DType parseType(String name) {
      String[] parts = name.split("[(,)]");
      return parts.length == 1
          ? DType.create(DTypeEnum.valueOf(name.toUpperCase(Locale.ROOT)))
          : Decimals.narrowestType(Integer.parseInt(parts[1]), Integer.parseInt(parts[2]));
    }

    private Object parse(String text) {
      return type.isDecimalType() ? decimal(text) : Samples.parseNumber(type, text);
    }

    private static BigInteger wrap(BigInteger value, int bits) {
      BigInteger half = BigInteger.ONE.shiftLeft(bits - 1);
      return value.add(half).mod(half.shiftLeft(1)).subtract(half);
    }
  }

  @Test
  void everyRowPasses() throws IOException {
    List<Vector> vectors = Files.readAllLines(TestData.resolve("vectors/spark-round.tsv")).stream()
        .skip(1)
        .map(Vector::new)
        .collect(Collectors.toList());
    assertEquals(3000, vectors.size());
    vectors.stream()
        .collect(Collectors.groupingBy(v -> List.of(v.type, v.places, v.mode, v.overflows)))
        .values()
        .forEach(RoundVectorsTest::checkTogether);
  }

  private static void checkTogether(List<Vector> batch) {
    Vector first = batch.get(0);
    List<Object> inputs = batch.stream().map(vector -> vector.input).collect(Collectors.toList());
    try (ColumnVector column = Samples.column(first.type, inputs)) {
      checkAnswers(batch, column.round(first.places, first.mode, OverflowMode.WRAP));
      if (!first.overflows) {
        checkAnswers(batch, column.roundChecked(first.places, first.mode));
        return;
      }
      for (int i = 0; i < batch.size(); i++) {
        try (ColumnVector one = column.subVector(i, i + 1)) {
          assertThrows(ArithmeticException.class,
              () -> one.round(first.places, first.mode), batch.get(i).line);
        }
      }
    }
  }

  private static void checkAnswers(List<Vector> batch, ColumnVector result) {
    try (result) {
      assertEquals(batch.get(0).type.getTypeId(), result.getType().getTypeId());
      List<Object> actual = valuesOf(result);
      for (int i = 0; i < batch.size(); i++) {
        assertEquals(batch.get(i).expected, actual.get(i), batch.get(i).line);
      }
    }
  }
}
