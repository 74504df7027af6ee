package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class CloseableArrayTest {
  private final List<String> closed = new ArrayList<>();

  private AutoCloseable named(String name) {
    return () -> closed.add(name);
  }

  private static AutoCloseable failing(Exception failure) {
    return () -> {
      throw failure;
    };
  }

  @Test
  void closesEachElementOnce() {
    CloseableArray<AutoCloseable> array =
        CloseableArray.wrap(new AutoCloseable[] {named("a"), null, named("b")});
    array.closeAt(2);
    assertNull(array.get(2));
    assertRefused(IllegalArgumentException.class, () -> array.get(3), "index is 3");
    array.close();
    array.close();
    assertEquals(List.of("b", "a"), closed);
    assertRefused(IllegalStateException.class, array::size, "closed");
  }

  @Test
  void releasedElementsStayOpen() {
    AutoCloseable[] elements = new AutoCloseable[1];
    try (CloseableArray<AutoCloseable> array = CloseableArray.wrap(elements)) {
      assertSame(array.set(0, named("a")), elements[0]);
      assertSame(elements, array.getArray());
      assertSame(elements, array.release());
    }
    assertEquals(List.of(), closed);
  }

  @Test
  void oneFailureKeepsNothingOpen() {
    Exception first = new IOException();
    Exception second = new IllegalStateException();
    AutoCloseable[] elements = {failing(first), failing(second), named("a")};
    Throwable thrown = assertThrows(RuntimeException.class, CloseableArray.wrap(elements)::close);
    assertSame(first, thrown.getCause());
    assertArrayEquals(new Throwable[] {second}, thrown.getSuppressed());

    Exception pending = new ArithmeticException();
    assertSame(pending,
        assertThrows(RuntimeException.class, () -> CloseableArray.wrap(elements).close(pending)));
    assertArrayEquals(new Throwable[] {first, second}, pending.getSuppressed());
    assertEquals(List.of("a", "a"), closed);
  }
}
