package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.ColumnVector;
import dev.warpfold.Warpfold;
import dev.warpfold.arrow.ArrowExport;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.junit.jupiter.api.Test;

class ClassPathTest {
  @Test
  void roundsIntoAnArrowVector() {
    try (RootAllocator allocator = new RootAllocator();
        ColumnVector prices = ColumnVector.fromBoxedDoubles(1.005, null);
        ColumnVector rounded = prices.round(2);
        FieldVector vector = ArrowExport.vector(allocator, rounded, "price")) {
      assertEquals("[1.01, null]", vector.toString());
    }
  }

  @Test
  void sourcesAndJavadocLieBesideEachJar() throws Exception {
    for (Class<?> type : new Class<?>[] {Warpfold.class, ArrowExport.class}) {
      for (String kind : new String[] {"-sources.jar", "-javadoc.jar"}) {
        Path file = Path.of(jarOf(type).replaceAll("\\.jar$", kind));
        assertTrue(Files.exists(file), file.toString());
      }
    }
  }

  @Test
  void theJarTestsItself() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process process =
        new ProcessBuilder(java, "-jar", jarOf(Warpfold.class)).redirectErrorStream(true).start();
    String report = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, process.waitFor(), report);
    String version = Warpfold.class.getPackage().getImplementationVersion();
    for (String line : new String[] {
        "warpfold +" + version, "native version +" + version, "self-test +passed"}) {
      assertTrue(report.lines().anyMatch(found -> found.matches(line)), report);
    }
  }

  private static String jarOf(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
  }
}
