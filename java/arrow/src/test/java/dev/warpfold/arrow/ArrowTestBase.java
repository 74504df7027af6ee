package dev.warpfold.arrow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.ColumnView;
import dev.warpfold.Warpfold;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.function.Executable;

/** Fails a test that leaves memory allocated on either side, as a missed release would. */
abstract class ArrowTestBase {
  final BufferAllocator allocator = new RootAllocator();
  private final long liveBefore = Warpfold.liveBytes();

  @AfterEach
  void nothingIsLeft() {
    allocator.close();
    assertEquals(liveBefore, Warpfold.liveBytes(), "live bytes");
  }

  /** The rows as Arrow prints them. */
  String exported(ColumnView column) {
    try (FieldVector vector = ArrowExport.vector(allocator, column, "x")) {
      return vector.toString();
    }
  }

  static void assertRefused(Class<? extends Throwable> type, Executable call, String fragment) {
    String message = assertThrows(type, call).getMessage();
    assertTrue(message.contains(fragment), message);
  }
}
