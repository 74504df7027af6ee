package dev.warpfold;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test that ends with more or less backend memory in use than it began with. */
final class NoLeaks implements BeforeEachCallback, AfterEachCallback {
  private long before;

  @Override
  public void beforeEach(ExtensionContext context) {
    before = Warpfold.liveBytes();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    assertEquals(before, Warpfold.liveBytes(), "live bytes");
  }
}
