package dev.warpfold.query;

import java.util.Objects;

/** The name and type of a column, or of a field of a struct. */
public final class Field {
  private final String name;
  private final Type type;

  /** Any text may be a name. */
  public Field(String name, Type type) {
    this.name = Checks.notNull(name, "name");
    this.type = Checks.notNull(type, "type");
  }

  /** Returns its name. */
  public String getName() {
    return name;
  }

  /** Returns its type. */
  public Type getType() {
    return type;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Field
        && ((Field) other).name.equals(name)
        && ((Field) other).type.equals(type);
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, type);
  }

  @Override
  public String toString() {
    return name + ": " + type;
  }
}
