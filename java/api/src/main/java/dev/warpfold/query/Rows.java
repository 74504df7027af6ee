package dev.warpfold.query;

import dev.warpfold.DType;
import dev.warpfold.HostColumnVectorCore;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/** The rows of host columns as Java's own values. */
final class Rows {
  private Rows() {}

  static LongFunction<Object> reader(HostColumnVectorCore column, Type type) {
    LongFunction<Object> valid = validReader(column, type);
    return row -> column.isNull(row) ? null : valid.apply(row);
  }

  private static LongFunction<Object> validReader(HostColumnVectorCore column, Type type) {
    DType stored = type.getDType();
    switch (stored.getTypeId()) {
      case BOOL8:
        return column::getBoolean;
      case INT8:
        return column::getByte;
      case INT16:
        return column::getShort;
      case INT32:
        return column::getInt;
      case INT64:
        return column::getLong;
      case UINT8:
        return row -> (short) Byte.toUnsignedInt(column.getByte(row));
      case UINT16:
        return row -> Short.toUnsignedInt(column.getShort(row));
      case UINT32:
        return row -> Integer.toUnsignedLong(column.getInt(row));
      case UINT64:
        return row -> new BigInteger(Long.toUnsignedString(column.getLong(row)));
      case FLOAT32:
        return column::getFloat;
      case FLOAT64:
        return column::getDouble;
      case STRING:
        return type.equals(Type.BINARY) ? column::getUTF8 : column::getJavaString;
      case TIMESTAMP_DAYS:
        return row -> LocalDate.ofEpochDay(column.getInt(row));
      case DURATION_DAYS:
        return row -> Duration.ofDays(column.getInt(row));
      case LIST:
        return listReader(column, type);
      case STRUCT:
        return structReader(column, type);
      default:
        return stored.isDecimalType() ? column::getBigDecimal : timeReader(column, type);
    }
  }

  private static LongFunction<Object> timeReader(HostColumnVectorCore column, Type type) {
    ChronoUnit unit = unit(type.getDType());
    if (type.getDType().isDurationType()) {
      return row -> Duration.of(column.getLong(row), unit);
    }
    LongFunction<Instant> instant = row -> Instant.EPOCH.plus(column.getLong(row), unit);
    return type.equals(Type.TIMESTAMP)
        ? instant::apply
        : row -> LocalDateTime.ofInstant(instant.apply(row), ZoneOffset.UTC);
  }

  private static ChronoUnit unit(DType type) {
    switch (type.getTypeId()) {
      case TIMESTAMP_SECONDS:
      case DURATION_SECONDS:
        return ChronoUnit.SECONDS;
      case TIMESTAMP_MILLISECONDS:
      case DURATION_MILLISECONDS:
        return ChronoUnit.MILLIS;
      case TIMESTAMP_MICROSECONDS:
      case DURATION_MICROSECONDS:
        return ChronoUnit.MICROS;
      default:
        return ChronoUnit.NANOS;
    }
  }

  private static LongFunction<Object> listReader(HostColumnVectorCore column, Type type) {
    LongFunction<Object> element = reader(column.getChildColumnView(0), type.getElement());
    return row -> {
      List<Object> elements = new ArrayList<>();
      for (long at = column.getStartListOffset(row); at < column.getEndListOffset(row); at++) {
        elements.add(element.apply(at));
      }
      return elements;
    };
  }

  private static LongFunction<Object> structReader(HostColumnVectorCore column, Type type) {
    List<LongFunction<Object>> fields = new ArrayList<>();
    for (Field field : type.getFields()) {
      fields.add(reader(column.getChildColumnView(fields.size()), field.getType()));
    }
    return row -> {
      List<Object> values = new ArrayList<>(fields.size());
      fields.forEach(field -> values.add(field.apply(row)));
      return values;
    };
  }
}
