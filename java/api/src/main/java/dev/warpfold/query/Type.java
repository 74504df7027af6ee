package dev.warpfold.query;

import dev.warpfold.DType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The type of a query's column. Beyond a {@link DType} it has names, precision and zones. */
public final class Type {
  public static final Type BOOLEAN = of(DType.BOOL8);
  public static final Type BYTE = of(DType.INT8);
  public static final Type SHORT = of(DType.INT16);
  public static final Type INT = of(DType.INT32);
  public static final Type LONG = of(DType.INT64);
  public static final Type FLOAT = of(DType.FLOAT32);
  public static final Type DOUBLE = of(DType.FLOAT64);
  public static final Type STRING = of(DType.STRING);
  public static final Type BINARY = new Type(Wire.node("binary"), 0);
  public static final Type DATE = of(DType.TIMESTAMP_DAYS);

  /** An instant, in microseconds. A query reads its fields in the query's time zone. */
  public static final Type TIMESTAMP = new Type(Wire.node("instant"), 0);

  /** What a clock shows, in microseconds. */
  public static final Type TIMESTAMP_NTZ = of(DType.TIMESTAMP_MICROSECONDS);

  public static final Type INTERVAL = of(DType.DURATION_MICROSECONDS);

  private static final int MOST_DEPTH = 64;
  private static final Map<Type, String> NAMES = Map.of(BINARY, "BINARY", DATE, "DATE",
      TIMESTAMP, "TIMESTAMP", TIMESTAMP_NTZ, "TIMESTAMP_NTZ", INTERVAL, "INTERVAL");

  final List<?> node;
  private final int depth;

  private Type(List<?> node, int depth) {
    if (depth > MOST_DEPTH) {
      throw new IllegalArgumentException(
          "the type nests " + depth + " deep; the limit is " + MOST_DEPTH);
    }
    this.node = node;
    this.depth = depth;
  }

  /** Returns the type that admits whatever a column of this flat type can hold. */
  public static Type of(DType type) {
    int id = Checks.notNull(type, "type").getTypeId().getNativeId();
    if (type.isNestedType() || type.equals(DType.EMPTY) || type.equals(DType.DICTIONARY32)) {
      throw new IllegalArgumentException("type is " + type + "; use a fixed-width type or STRING");
    }
    return new Type(Wire.node("stored", id, type.getScale()), 0);
  }

  /** Returns a decimal with {@code scale} digits after its point. Past 18 it takes 128 bits. */
  public static Type decimal(int precision, int scale) {
    if (precision < 1 || precision > DType.DECIMAL128_MAX_PRECISION
        || scale < 0 || scale > precision) {
      throw new IllegalArgumentException("DECIMAL(" + precision + ", " + scale
          + ") is not a type; use 1 to 38 digits, and a scale from 0 to that");
    }
    return new Type(Wire.node("decimal", precision, scale), 0);
  }

  /** Returns a list of these elements. */
  public static Type listOf(Type element) {
    return new Type(Wire.node("list", Checks.notNull(element, "element").node), element.depth + 1);
  }

  /** Returns a struct of these fields. */
  public static Type structOf(List<Field> fields) {
    List<Field> copy = Checks.copyOf(fields, "fields");
    int below = copy.stream().mapToInt(field -> field.getType().depth).max().orElse(0);
    return new Type(Wire.join(Wire.node("struct"), write(copy)), below + 1);
  }

  /** Returns how its values are stored. */
  public DType getDType() {
    switch (name()) {
      case "stored":
        return DType.fromNative(number(1), number(2));
      case "decimal":
        boolean isLong = number(1) <= DType.DECIMAL64_MAX_PRECISION;
        return DType.create(
            isLong ? DType.DTypeEnum.DECIMAL64 : DType.DTypeEnum.DECIMAL128, -number(2));
      case "binary":
        return DType.STRING;
      case "instant":
        return DType.TIMESTAMP_MICROSECONDS;
      case "list":
        return DType.LIST;
      default:
        return DType.STRUCT;
    }
  }

  /** Returns the type of a list's elements, or null if this is no list. */
  public Type getElement() {
    return name().equals("list") ? read((List<?>) node.get(1)) : null;
  }

  /** Returns the fields of a struct; any other type has none. */
  public List<Field> getFields() {
    return name().equals("struct") ? readFields(node.subList(1, node.size())) : List.of();
  }

  static List<Object> write(List<Field> fields) {
    List<Object> nodes = new ArrayList<>();
    fields.forEach(field -> nodes.add(Wire.node(field.getName(), field.getType().node)));
    return nodes;
  }

  static List<Field> readFields(List<?> nodes) {
    return nodes.stream()
        .map(node -> (List<?>) node)
        .map(node -> new Field((String) node.get(0), read((List<?>) node.get(1))))
        .collect(Collectors.toUnmodifiableList());
  }

  private static Type read(List<?> node) {
    Type flat = new Type(node, 0);
    if (flat.name().equals("list")) {
      return listOf(flat.getElement());
    }
    return flat.name().equals("struct") ? structOf(flat.getFields()) : flat;
  }

  private String name() {
    return (String) node.get(0);
  }

  private int number(int at) {
    return (Integer) node.get(at);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Type && ((Type) other).node.equals(node);
  }

  @Override
  public int hashCode() {
    return node.hashCode();
  }

  @Override
  public String toString() {
    switch (name()) {
      case "decimal":
        return "DECIMAL(" + number(1) + ", " + number(2) + ")";
      case "list":
        return "LIST<" + getElement() + ">";
      case "struct":
        return getFields().stream().map(Field::toString)
            .collect(Collectors.joining(", ", "STRUCT<", ">"));
      default:
        return NAMES.getOrDefault(this, getDType().toString());
    }
  }
}
