package dev.warpfold.arrow;

import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.memory.BufferAllocator;

/** A schema struct and an array struct. Closing releases whatever no consumer has taken. */
final class Structs implements AutoCloseable {
  final ArrowSchema schema;
  final ArrowArray array;

  Structs(BufferAllocator allocator) {
    schema = ArrowSchema.allocateNew(notNull(allocator, "allocator"));
    try {
      array = ArrowArray.allocateNew(allocator);
    } catch (RuntimeException failure) {
      schema.close();
      throw failure;
    }
  }

  /** Arrow's importers close the struct that they are given, and these views survive that. */
  ArrowSchema lendSchema() {
    return ArrowSchema.wrap(schema.memoryAddress());
  }

  ArrowArray lendArray() {
    return ArrowArray.wrap(array.memoryAddress());
  }

  /** Releasing a struct that is marked as released does nothing. */
  static void release(ArrowSchema schema, ArrowArray array) {
    try {
      array.release();
    } finally {
      schema.release();
    }
  }

  static <T> T notNull(T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException(name + " is null");
    }
    return value;
  }

  @Override
  public void close() {
    try (schema; array) {
      release(schema, array);
    }
  }
}
