package dev.warpfold;

import dev.warpfold.HostColumnVector.DataType;
import java.util.StringJoiner;

/** The methods of a {@link DataType}. */
abstract class TypeTree {
  /** The most lists and structs that may lie one within another. */
  static final int MAX_DEPTH = 64;

  private final boolean isNullable;
  private final DType type;
  private final DataType[] children;
  private final int depth;

  TypeTree(boolean isNullable, DType type, DataType[] children) {
    this.isNullable = isNullable;
    this.type = Arguments.notNull(type, "type");
    this.children = Arguments.copyWithoutNulls(children, "children");
    int below = 0;
    for (TypeTree child : this.children) {
      below = Math.max(below, child.depth);
    }
    depth = type.isNestedType() ? below + 1 : 0;
    if (depth > MAX_DEPTH) {
      throw new IllegalArgumentException(
          "the type nests " + depth + " deep; the limit is " + MAX_DEPTH);
    }
  }

  /** Returns the type of the column itself. */
  public DType getType() {
    return type;
  }

  /** Returns whether the column is meant to hold nulls. It is a hint, and is not enforced. */
  public boolean isNullable() {
    return isNullable;
  }

  /** Returns the number of a struct's fields, 1 for a list, and 0 for any other type. */
  public int getNumChildren() {
    return children.length;
  }

  /** Returns the type of a struct's field or, as child 0, of a list's elements. */
  public DataType getChild(int index) {
    return children[Arguments.index(index, children.length, "index")];
  }

  /** Returns, for example, {@code LIST<STRUCT<INT32, STRING>>}. */
  @Override
  public String toString() {
    StringJoiner name = new StringJoiner(", ", type + "<", ">");
    for (DataType child : children) {
      name.add(child.toString());
    }
    return type.isNestedType() ? name.toString() : type.toString();
  }
}
