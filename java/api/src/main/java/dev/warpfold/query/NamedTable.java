package dev.warpfold.query;

import dev.warpfold.ColumnVector;
import dev.warpfold.HostColumnVector;
import dev.warpfold.Table;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Columns with names and types: what a query gives, and may read. Close it to free them. */
public final class NamedTable implements AutoCloseable {
  private final List<Field> schema;
  private final Table table;
  private volatile boolean closed;

  /**
   * Names the columns of a table, which the caller still closes. Each has the type that admits
   * whatever it can hold, so a timestamp has no zone, and a struct's fields are named from "0".
   */
  public NamedTable(Table table, String... names) {
    this(table, named(table, Checks.listOf(names, "names")));
  }

  /** Like the other constructor, for columns that are stored as this schema says. */
  public NamedTable(Table table, List<Field> schema) {
    this.schema = Checks.copyOf(schema, "schema");
    Source.of(Checks.notNull(table, "table"), this.schema).schema();
    this.table = new Table(IntStream.range(0, table.getNumberOfColumns())
        .mapToObj(table::getColumn).toArray(ColumnVector[]::new));
  }

  /** Takes over a result. */
  NamedTable(List<Field> schema, Table result) {
    this.schema = schema;
    this.table = result;
  }

  private static List<Field> named(Table table, List<String> names) {
    int columns = Checks.notNull(table, "table").getNumberOfColumns();
    if (names.size() != columns) {
      throw new IllegalArgumentException(
          "there are " + names.size() + " names for " + columns + " columns");
    }
    try {
      List<Field> types = Type.readFields(Wire.read(NativePlans.infer(Access.handles(table))));
      return IntStream.range(0, columns)
          .mapToObj(i -> new Field(names.get(i), types.get(i).getType()))
          .collect(Collectors.toList());
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  /** Returns the name and type of each column. */
  public List<Field> schema() {
    return schema;
  }

  /** Returns the number of rows. */
  public long getRowCount() {
    return table.getRowCount();
  }

  /** Lends all the columns, for the calls that take them by number. */
  public Table getTable() {
    return table;
  }

  /** Lends a column. Its name may be given in another case, unless that is ambiguous. */
  public ColumnVector getColumn(String name) {
    List<String> names = schema.stream().map(Field::getName).collect(Collectors.toList());
    if (names.contains(Checks.notNull(name, "name"))) {
      return table.getColumn(names.indexOf(name));
    }
    int[] alike =
        IntStream.range(0, names.size()).filter(i -> names.get(i).equalsIgnoreCase(name)).toArray();
    if (alike.length != 1) {
      throw new IllegalArgumentException(
          "there is no column \"" + name + "\"; the columns are " + String.join(", ", names));
    }
    return table.getColumn(alike[0]);
  }

  /**
   * Copies every row to the heap. A value is null, a boxed primitive, a {@code String}, {@code
   * byte[]}, {@code BigDecimal}, {@code LocalDate}, {@code Instant}, {@code LocalDateTime} or
   * {@code Duration}; or a {@code List} of a list's elements or a struct's fields. An unsigned
   * integer takes the next wider class.
   */
  public List<List<Object>> rows() {
    List<List<Object>> rows = new ArrayList<>();
    for (long left = getRowCount(); left > 0; left--) {
      rows.add(new ArrayList<>(schema.size()));
    }
    for (int i = 0; i < schema.size(); i++) {
      try (HostColumnVector column = table.getColumn(i).copyToHost()) {
        LongFunction<Object> reader = Rows.reader(column, schema.get(i).getType());
        for (int row = 0; row < rows.size(); row++) {
          rows.get(row).add(reader.apply(row));
        }
      }
    }
    return rows;
  }

  /** Returns the rows aligned under the names and types. A long table shows its ends. */
  @Override
  public String toString() {
    try {
      return closed
          ? "a closed table of " + schema
          : NativePlans.print(Wire.write(Type.write(schema)), Access.handles(table));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  @Override
  public void close() {
    closed = true;
    table.close();
  }
}
