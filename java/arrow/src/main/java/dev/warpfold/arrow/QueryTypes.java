package dev.warpfold.arrow;

import dev.warpfold.DType;
import dev.warpfold.DType.DTypeEnum;
import dev.warpfold.query.Field;
import dev.warpfold.query.Type;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Schema;

/** The types that a query gives to Arrow's columns. */
final class QueryTypes {
  private static final DType[] SIGNED = {DType.INT8, DType.INT16, DType.INT32, DType.INT64};
  private static final DType[] UNSIGNED = {DType.UINT8, DType.UINT16, DType.UINT32, DType.UINT64};
  private static final DType[] TIMESTAMPS = {DType.TIMESTAMP_SECONDS, DType.TIMESTAMP_MILLISECONDS,
      DType.TIMESTAMP_MICROSECONDS, DType.TIMESTAMP_NANOSECONDS};
  private static final DType[] DURATIONS = {DType.DURATION_SECONDS, DType.DURATION_MILLISECONDS,
      DType.DURATION_MICROSECONDS, DType.DURATION_NANOSECONDS};
  private static final DTypeEnum[] DECIMALS = {
      DTypeEnum.DECIMAL32, DTypeEnum.DECIMAL64, DTypeEnum.DECIMAL128};

  private QueryTypes() {}

  static List<Field> of(Schema schema, DictionaryProvider dictionaries) {
    return fields(schema.getFields(), dictionaries, true);
  }

  /** A query converts a column as it takes it, but not what is inside a list or a struct. */
  private static List<Field> fields(List<org.apache.arrow.vector.types.pojo.Field> fields,
      DictionaryProvider dictionaries, boolean converts) {
    List<Field> result = new ArrayList<>();
    for (var field : fields) {
      Dictionary dictionary =
          field.getDictionary() == null ? null : dictionaries.lookup(field.getDictionary().getId());
      var values = dictionary == null ? field : dictionary.getVector().getField();
      List<Field> children = fields(values.getChildren(), dictionaries, false);
      Type type = type(values.getType(), children, converts);
      if (type == null) {
        throw new IllegalArgumentException("a query cannot read Arrow's " + field + "; cast it");
      }
      result.add(new Field(field.getName() == null ? "" : field.getName(), type));
    }
    return result;
  }

  /** Returns null for a type that no column holds. */
  private static Type type(ArrowType type, List<Field> children, boolean converts) {
    switch (type.getTypeID()) {
      case Bool:
        return Type.BOOLEAN;
      case Int:
        ArrowType.Int integer = (ArrowType.Int) type;
        int doublings = Integer.numberOfTrailingZeros(integer.getBitWidth() / Byte.SIZE);
        return Type.of((integer.getIsSigned() ? SIGNED : UNSIGNED)[doublings]);
      case FloatingPoint:
        FloatingPointPrecision precision = ((ArrowType.FloatingPoint) type).getPrecision();
        if (precision == FloatingPointPrecision.HALF) {
          return null;
        }
        return precision == FloatingPointPrecision.SINGLE ? Type.FLOAT : Type.DOUBLE;
      case Utf8:
      case LargeUtf8:
      case Utf8View:
        return Type.STRING;
      case Binary:
      case LargeBinary:
      case BinaryView:
      case FixedSizeBinary:
        return Type.BINARY;
      case Decimal:
        return decimal((ArrowType.Decimal) type, converts);
      case Date:
        boolean isDays = ((ArrowType.Date) type).getUnit() == DateUnit.DAY;
        return isDays || converts ? Type.DATE : Type.of(DType.TIMESTAMP_MILLISECONDS);
      case Timestamp:
        ArrowType.Timestamp time = (ArrowType.Timestamp) type;
        boolean isInstant = time.getTimezone() != null && !time.getTimezone().isEmpty();
        return isInstant && (converts || time.getUnit() == TimeUnit.MICROSECOND)
            ? Type.TIMESTAMP
            : Type.of(TIMESTAMPS[time.getUnit().ordinal()]);
      case Time:
        return Type.of(DURATIONS[((ArrowType.Time) type).getUnit().ordinal()]);
      case Duration:
        return Type.of(DURATIONS[((ArrowType.Duration) type).getUnit().ordinal()]);
      case List:
      case LargeList:
      case FixedSizeList:
      case Map:
        return Type.listOf(children.get(0).getType());
      case Struct:
        return Type.structOf(children);
      default:
        return null;
    }
  }

  private static Type decimal(ArrowType.Decimal type, boolean converts) {
    int doublings = Integer.numberOfTrailingZeros(type.getBitWidth() / Integer.SIZE);
    if (doublings >= DECIMALS.length) {
      return null;
    }
    return converts && type.getScale() >= 0 && type.getScale() <= type.getPrecision()
        ? Type.decimal(type.getPrecision(), type.getScale())
        : Type.of(DType.create(DECIMALS[doublings], -type.getScale()));
  }
}
