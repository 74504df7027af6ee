package dev.warpfold.query;

import dev.warpfold.Table;
import java.lang.ref.Reference;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.stream.LongStream;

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
    return Type.readFields(Wire.read(call(plan(null, steps), List.of(this), NativePlans::check)));
  }

  List<Object> plan(List<?> zone, List<?> steps) {
    return Wire.join(Wire.node("query", zone, node), steps);
  }

  /** Calls the native library with a plan, and with the columns of its sources in their order. */
  static <T> T call(List<?> plan, List<Source> sources, BiFunction<byte[], long[], T> entry) {
    Access.requireLibrary();
    try {
      LongStream columns =
          sources.stream().flatMapToLong(source -> LongStream.of(Access.handles(source.table)));
      return entry.apply(Wire.write(plan), columns.toArray());
    } finally {
      Reference.reachabilityFence(sources);
    }
  }

  boolean isPushed() {
    return batches != null;
  }

  /** Of a source that is pushed. */
  BatchSource takeBatches() {
    BatchSource taken = batches.getAndSet(null);
    if (taken == null) {
      throw new IllegalStateException(
          "this query's batches have been read by an earlier run; a stream is read only once");
    }
    return taken;
  }
}
