package dev.warpfold;

import static dev.warpfold.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.warpfold.DType.DTypeEnum;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** A column as the case files write it: a type, then its values. */
final class CaseColumn {
  private final DType type;
  private final List<String> words;

  CaseColumn(List<String> typeAndValues) {
    type = parseType(typeAndValues.get(0));
    words = typeAndValues.subList(1, typeAndValues.size());
  }

  static DType parseType(String word) {
    String[] parts = word.split("[()]");
    DTypeEnum id = DTypeEnum.valueOf(parts[0]);
    return parts.length == 1 ? DType.create(id) : DType.create(id, Integer.parseInt(parts[1]));
  }

  ColumnVector upload() {
    return Samples.column(type, words.stream().map(this::parse).collect(Collectors.toList()));
  }

  void assertMatches(ColumnView actual, String where) {
    assertEquals(type, actual.getType(), where);
    assertEquals(words.size(), actual.getRowCount(), where);
    assertEquals(Collections.frequency(words, "N"), actual.getNullCount(), where);
    try (HostColumnVector host = actual.copyToHost()) {
      List<Object> values = valuesOf(host);
      for (int i = 0; i < words.size(); i++) {
        String word = words.get(i);
        Object value = values.get(i) instanceof String ? host.getUTF8(i) : values.get(i);
        if (value instanceof Double && word.contains("~")) {
          double[] near = Arrays.stream(word.split("~")).mapToDouble(Double::parseDouble).toArray();
          assertEquals(near[0], (Double) value, near[1], where + ", row " + i);
          continue;
        }
        // Boxed floats are equal when their bits are, except that any two NaNs are.
        UnaryOperator<Object> form = word.equals("NaN") ? same -> same : CaseColumn::exactForm;
        assertEquals(form.apply(parse(word)), form.apply(value), where + ", row " + i);
      }
    }
  }

  private static Object exactForm(Object value) {
    if (value instanceof Double) {
      return value + " 0x" + Long.toHexString(Double.doubleToRawLongBits((Double) value));
    }
    if (value instanceof Float) {
      return value + " 0x" + Integer.toHexString(Float.floatToRawIntBits((Float) value));
    }
    return value instanceof byte[] ? Arrays.toString((byte[]) value) : value;
  }

  private Object parse(String word) {
    if (word.equals("N")) {
      return null;
    }
    if (type.isDecimalType()) {
      return new BigDecimal(new BigInteger(word), -type.getScale());
    }
    if (type.equals(DType.BOOL8)) {
      return !word.equals("0");
    }
    return type.equals(DType.STRING) ? unquote(word) : Samples.parseNumber(type, word);
  }

  private static byte[] unquote(String word) {
    byte[] quoted = word.getBytes(StandardCharsets.UTF_8);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int i = 1; i < quoted.length - 1; i++) {
      if (quoted[i] == '%') {
        bytes.write(Integer.parseInt(new String(quoted, i + 1, 2, StandardCharsets.UTF_8), 16));
        i += 2;
      } else {
        bytes.write(quoted[i]);
      }
    }
    return bytes.toByteArray();
  }
}
