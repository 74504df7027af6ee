package dev.warpfold.duckdb;

import dev.warpfold.DType;
import dev.warpfold.duckdb.DataFile.Use;
import dev.warpfold.query.Expr;
import dev.warpfold.query.Type;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeParseException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One {@code --where}: a column, a comparison, and a value that is read as the column's type. */
record Condition(String text, Expr column, String comparison, String value) {
  private static final Pattern FORM = Pattern.compile("(?s)(.+?) *(<=|>=|!=|=|<|>) *(.*)");

  static Condition parse(String text, DataFile file) throws SQLException {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("--where \"" + text
          + "\" needs a column, one of = != < <= > >=, and a value, as in price>=10");
    }
    Expr column = file.values(parts.group(1), Use.COMPARING);
    return new Condition(text, column, parts.group(2), parts.group(3));
  }

  Expr on(Type type) {
    Object other;
    try {
      other = valueAs(type);
    } catch (NumberFormatException | DateTimeParseException e) {
      throw new IllegalArgumentException("--where \"" + text + "\" compares a column of " + type
          + " with \"" + value + "\". Write values like 1.5, true, 2025-04-03 or 2025-04-03T10:30,"
          + " and end an instant with :00Z.", e);
    }
    return switch (comparison) {
      case "=" -> column.eq(other);
      case "!=" -> column.ne(other);
      case "<" -> column.lt(other);
      case "<=" -> column.le(other);
      case ">" -> column.gt(other);
      default -> column.ge(other);
    };
  }

  private Object valueAs(Type type) {
    DType stored = type.getDType();
    if (type.equals(Type.STRING)) {
      return value;
    } else if (type.equals(Type.BOOLEAN) && value.matches("true|false")) {
      return Boolean.valueOf(value);
    } else if (type.equals(Type.DOUBLE)) {
      return Double.valueOf(value);
    } else if (type.equals(Type.FLOAT)) {
      return Float.valueOf(value);
    } else if (!stored.isTimestampType()) {
      return new BigDecimal(value);
    } else if (!value.contains("T")) {
      return LocalDate.parse(value);
    }
    return value.endsWith("Z") ? Instant.parse(value) : LocalDateTime.parse(value);
  }
}
