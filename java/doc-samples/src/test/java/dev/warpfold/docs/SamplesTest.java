package dev.warpfold.docs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.warpfold.Warpfold;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles and runs each block of Java in the README and the manual, as the body of a method. It
 * must leak nothing, and print just what the comments after its {@code println} calls say.
 */
class SamplesTest {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```java\\R(.*?)^ *```$");
  private static final Pattern PRINTED = Pattern.compile("println\\(.*\\); +// (.*)");
  private static final String PROGRAM = """
      import static dev.warpfold.query.Expr.*;

      import dev.warpfold.*;
      import dev.warpfold.arrow.*;
      import dev.warpfold.query.*;
      import java.math.*;
      import java.nio.file.*;
      import java.util.*;
      import org.apache.arrow.memory.*;
      import org.apache.arrow.vector.*;

      public class Sample implements java.util.concurrent.Callable<Void> {
        public Void call() throws Exception {
          %s
          return null;
        }
      }
      """;

  @TempDir Path folder;

  @TestFactory
  List<DynamicTest> samples() throws IOException {
    Path root = Path.of(System.getProperty("warpfold.test.root"));
    List<Path> pages = new ArrayList<>(List.of(root.resolve("README.md")));
    try (Stream<Path> files = Files.list(root.resolve("docs"))) {
      files.filter(file -> file.toString().endsWith(".md")).sorted().forEach(pages::add);
    }
    List<DynamicTest> tests = new ArrayList<>();
    for (Path page : pages) {
      String text = Files.readString(page);
      BLOCK.matcher(text).results().forEach(block -> {
        String place = page.getFileName() + ":" + text.substring(0, block.start(1)).lines().count();
        tests.add(DynamicTest.dynamicTest(place, () -> check(block.group(1))));
      });
    }
    assertFalse(tests.isEmpty());
    return tests;
  }

  private void check(String sample) throws Exception {
    Path classes = Files.createTempDirectory(folder, "sample");
    Path source = Files.writeString(classes.resolve("Sample.java"), PROGRAM.formatted(sample));
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int status = ToolProvider.getSystemJavaCompiler().run(null, errors, errors,
        "--release", "11", "-proc:none", "-encoding", "UTF-8", source.toString());
    assertEquals(0, status, errors::toString);

    long live = Warpfold.liveBytes();
    List<String> promised = PRINTED.matcher(sample).results().map(line -> line.group(1)).toList();
    assertEquals(promised, run(classes).lines().toList());
    assertEquals(live, Warpfold.liveBytes(), "live bytes");
  }

  private static String run(Path classes) throws Exception {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream usual = System.out;
    try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()})) {
      System.setOut(new PrintStream(printed));
      ((Callable<?>) loader.loadClass("Sample").getConstructor().newInstance()).call();
    } finally {
      System.setOut(usual);
    }
    return printed.toString();
  }
}
