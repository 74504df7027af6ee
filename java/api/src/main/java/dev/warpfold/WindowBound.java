package dev.warpfold;

import java.nio.LongBuffer;
import java.util.Objects;

/** How far a frame reaches on one side of its row. */
final class WindowBound {
  /** Crosses JNI as its ordinal, but for the last. */
  enum Way {
    UNBOUNDED("as unbounded"),
    CURRENT_ROW("to the current row"),
    SCALAR("to a scalar"),
    COLUMN("to a column"),
    UNSET("to nothing");

    final String description;

    Way(String description) {
      this.description = description;
    }
  }

  /** The way, a scalar's type or a column's handle, then the halves of a scalar's value. */
  static final int WORDS = 4;

  static final WindowBound UNBOUNDED = new WindowBound(Way.UNBOUNDED, null, null);
  static final WindowBound CURRENT_ROW = new WindowBound(Way.CURRENT_ROW, null, null);
  static final WindowBound UNSET = new WindowBound(Way.UNSET, null, null);

  final Way way;
  private final Scalar scalar;
  private final ColumnVector column;

  private WindowBound(Way way, Scalar scalar, ColumnVector column) {
    this.way = way;
    this.scalar = scalar;
    this.column = column;
  }

  static WindowBound of(Scalar scalar, String name) {
    DType type = Arguments.notNull(scalar, name).getType();
    if (!scalar.isValid()) {
      throw new IllegalArgumentException(name + " is a null scalar; it must be valid");
    }
    if (type.isNestedType() || type.equals(DType.STRING)) {
      throw new IllegalArgumentException(
          name + " is " + type + "; a bound must be a number or a duration");
    }
    return new WindowBound(Way.SCALAR, scalar, null);
  }

  static WindowBound of(ColumnVector column, String name) {
    if (!Arguments.notNull(column, name).valueType().equals(DType.INT32)) {
      throw new IllegalArgumentException(
          "the " + name + " column is " + column.valueType() + "; it must be INT32");
    }
    if (column.hasNulls()) {
      throw new IllegalArgumentException(
          "the " + name + " column has " + column.getNullCount() + " nulls; it must have none");
    }
    return new WindowBound(Way.COLUMN, null, column);
  }

  void retain() {
    if (way == Way.SCALAR) {
      scalar.incRefCount();
    } else if (way == Way.COLUMN) {
      column.incRefCount();
    }
  }

  void release() {
    if (way == Way.SCALAR) {
      scalar.close();
    } else if (way == Way.COLUMN) {
      column.close();
    }
  }

  void put(LongBuffer request, String name) {
    if (way == Way.UNSET) {
      throw new IllegalArgumentException(name + " is not set; a range frame needs both bounds");
    }
    request.put(way.ordinal());
    if (way == Way.SCALAR) {
      NativeColumns.putNumber(request.put(scalar.getType().toWord()), scalar, "a bound");
    } else {
      request.put(way == Way.COLUMN ? column.handle() : 0).put(0).put(0);
    }
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof WindowBound)) {
      return false;
    }
    WindowBound that = (WindowBound) other;
    return way == that.way && Objects.equals(scalar, that.scalar) && column == that.column;
  }

  @Override
  public int hashCode() {
    return Objects.hash(way.ordinal(), scalar, column);
  }

  @Override
  public String toString() {
    return String.valueOf(scalar != null ? scalar : column != null ? column : way);
  }
}
