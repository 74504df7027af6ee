package dev.warpfold;

import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.nio.file.Path;
import java.nio.file.Paths;

/** The data files that the Java and Rust tests share. */
final class TestData {
  private TestData() {}

  static Path resolve(String path) {
    String folder = System.getProperty("warpfold.test.data");
    assertNotNull(folder, "set warpfold.test.data to the repository's tests folder");
    return Paths.get(folder, path);
  }
}
