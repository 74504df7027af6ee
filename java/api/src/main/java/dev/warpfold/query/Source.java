package dev.warpfold.query;

import dev.warpfold.Table;
import java.lang.ref.Reference;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;

/** Where a query's rows come from. */
final class Source {
  private final List<Object> node;
  private final Table table;

  /** Emptied by the run that takes it. Null if the rows are not pushed. */
  private final AtomicReference<BatchSource> batches;

  private Source(List<Object> node, Table table, BatchSource batches) {
    this.node = node;
    this.table = table;
    this.batches = batches == null ? null : new AtomicReference<>(batches);
  }

  static Source of(Table table, List<Field> schema) {
    return new Source(Wire.join(Wire.node("table"), Type.write(schema)), table, null);
  }

  /** With no fields, it has those of the files. */
  static Source parquet(String path, List<Field> schema) {
    return new Source(Wire.join(Wire.node("parquet", path), Type.write(schema)), null, null);
  }

  /** Without batches it serves to check a step. */
  static Source of(BatchSource batches, List<Field> schema) {
    return new Source(Wire.join(Wire.node("input"), Type.write(schema)), null, batches);
  }

  /** Checks itself, and returns its columns. */
  List<Field> schema() {
    return schemaAfter(List.of());
  }

  List<Field> schemaAfter(List<?> steps) {
    return Type.readFields(Wire.read(call(null, steps, NativePlans::check)));
  }

  /** Calls the native library with a plan of these steps, and with the source's columns. */
  <T> T call(List<?> zone, List<?> steps, BiFunction<byte[], long[], T> entry) {
    Access.requireLibrary();
    try {
      byte[] plan = Wire.write(Wire.join(Wire.node("query", zone, node), steps));
      return entry.apply(plan, Access.handles(table));
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  /** Returns null if the rows are not pushed. */
  BatchSource takeBatches() {
    BatchSource taken = batches == null ? null : batches.getAndSet(null);
    if (taken == null && batches != null) {
      throw new IllegalStateException(
          "this query's batches have been read by an earlier run; a stream is read only once");
    }
    return taken;
  }
}
