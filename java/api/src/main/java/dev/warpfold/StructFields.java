package dev.warpfold;

import java.util.Arrays;

/** The methods of a {@link HostColumnVector.StructData}. */
abstract class StructFields {
  /** Null for a null struct. */
  final Object[] fields;

  StructFields(Object[] fields) {
    this.fields = fields;
  }

  /** Returns whether this stands for a null struct, as opposed to a struct of nulls. */
  public boolean isNull() {
    return fields == null;
  }

  /** Returns the number of fields, which is 0 for a null struct. */
  public int getNumFields() {
    return isNull() ? 0 : fields.length;
  }

  /** Returns a field, which may be null. */
  public Object getField(int index) {
    Arguments.index(index, getNumFields(), "index");
    return fields[index];
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof StructFields
        && Arrays.deepEquals(fields, ((StructFields) other).fields);
  }

  @Override
  public int hashCode() {
    return Arrays.deepHashCode(fields);
  }

  @Override
  public String toString() {
    return "StructData" + (isNull() ? "(null)" : Arrays.deepToString(fields));
  }
}
