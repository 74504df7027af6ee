package dev.warpfold;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/** Which columns of a Parquet file to read, and the unit of its timestamps. Immutable. */
public final class ParquetOptions {
  /** Every column, with each timestamp in its own unit. */
  public static final ParquetOptions DEFAULT = builder().build();

  final String[] columns;

  /** The type's word, or 0. */
  final long timeUnit;

  private ParquetOptions(Builder builder) {
    columns = builder.columns.toArray(new String[0]);
    timeUnit = builder.timeUnit;
  }

  /** Returns a builder that starts from {@link #DEFAULT}. */
  public static Builder builder() {
    return new Builder();
  }

  /** Builds options. It is for one thread. */
  public static final class Builder {
    private final List<String> columns = new ArrayList<>();
    private long timeUnit;

    /** Starts from {@link #DEFAULT}. */
    public Builder() {}

    /**
     * Reads only the columns that are included, in that order. {@code a.b} is the struct {@code a}
     * with its field {@code b}. A name matches in any case unless that is ambiguous.
     */
    public Builder includeColumn(String... names) {
      Collections.addAll(columns, Arguments.copyWithoutNulls(names, "names"));
      return this;
    }

    /** Like {@link #includeColumn(String...)}. */
    public Builder includeColumn(Collection<String> names) {
      return includeColumn(Arguments.notNull(names, "names").toArray(new String[0]));
    }

    /**
     * Like {@link #includeColumn(String...)}. Binary values are always read as a STRING.
     *
     * @throws CudfException if {@code isBinary} asks for them as lists of bytes
     */
    public Builder includeColumn(String name, boolean isBinary) {
      if (isBinary) {
        throw new CudfException(
            "column " + name + " cannot be read as lists of bytes; a STRING holds any bytes");
      }
      return includeColumn(name);
    }

    /** Reads every timestamp but dates as this type, rounding down. EMPTY keeps each one's unit. */
    public Builder withTimeUnit(DType unit) {
      if (Arguments.notNull(unit, "unit").isTimestampType()) {
        timeUnit = unit.toWord();
      } else if (unit.equals(DType.EMPTY)) {
        timeUnit = 0;
      } else {
        throw new IllegalArgumentException("unit is " + unit + "; use a timestamp type");
      }
      return this;
    }

    /** Returns the options as they now are. */
    public ParquetOptions build() {
      return new ParquetOptions(this);
    }
  }
}
