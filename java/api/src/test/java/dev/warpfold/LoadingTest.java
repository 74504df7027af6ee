package dev.warpfold;

import static dev.warpfold.Checks.assertContains;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Unpacking the library from many JVMs and class loaders, and what is said when that fails. */
class LoadingTest {
  private static final String LIBRARY = System.mapLibraryName("warpfold_jni");

  @TempDir Path folder;

  private ChildJvm child(Path unpacked) throws Exception {
    return new ChildJvm(Files.createTempDirectory(folder, "child")).set("tmpdir", unpacked);
  }

  private static void together(int count, Callable<?> task) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(count);
    try {
      for (Future<?> result : threads.invokeAll(Collections.nCopies(count, task))) {
        result.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  @Test
  void manyJvmsStartTogetherAndLeaveNothing() throws Exception {
    Path unpacked = folder.resolve("shared");
    together(6, () -> child(unpacked).set("backend", "cpu").run("groupAndRound"));
    assertArrayEquals(new String[0], unpacked.toFile().list());
  }

  @Test
  void abandonedCopiesAreSweptAndNothingElse() throws Exception {
    Path unpacked = Files.createDirectory(folder.resolve("shared"));
    String inUse = "warpfold-2-" + LIBRARY;
    Files.createFile(unpacked.resolve(inUse));
    for (String old : List.of("warpfold-1-" + LIBRARY, "warpfold-notes.txt", LIBRARY)) {
      Files.setLastModifiedTime(Files.createFile(unpacked.resolve(old)), FileTime.fromMillis(1));
    }
    child(Files.createSymbolicLink(folder.resolve("link"), unpacked))
        .run("buildAggregationNatively");
    assertEquals(Set.of(inUse, "warpfold-notes.txt", LIBRARY), Set.of(unpacked.toFile().list()));
  }

  @Test
  void classLoadersEachGetAnEngineThatEndsWithThem() throws Exception {
    assumeTrue(LibraryLoader.platform().startsWith("linux"), "counts threads in /proc");
    child(folder).set("backend", Warpfold.backend()).set("threads", 3).run("redeploy");
  }

  /** For a child JVM that has not loaded the library itself. */
  static void redeploy() throws Exception {
    together(3, () -> {
      List<URL> jars = new ArrayList<>();
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
        jars.add(Path.of(entry).toUri().toURL());
      }
      try (URLClassLoader loader =
          new URLClassLoader(jars.toArray(new URL[0]), ClassLoader.getPlatformClassLoader())) {
        Class<?> scenarios = loader.loadClass(Scenarios.class.getName());
        for (String name : List.of("groupAndRound", "catchOwnException")) {
          Method scenario = scenarios.getDeclaredMethod(name);
          scenario.setAccessible(true);
          scenario.invoke(null);
        }
        // A thread names itself only once it runs. If none does, the parent gives up on this JVM.
        while (workerThreads() == 0 && !Settings.get("backend", "").equals("GPU")) {
          Thread.sleep(10);
        }
      }
      return null;
    });
    // If they never end, the parent gives up on this JVM.
    do {
      System.gc();
      Thread.sleep(50);
    } while (workerThreads() > 0);
    // Threads that outlived the library's code would have crashed the JVM by the end of this.
    Scenarios.groupAndRound();
  }

  private static int workerThreads() {
    int count = 0;
    for (File thread : new File("/proc/self/task").listFiles()) {
      try {
        count += Files.readString(thread.toPath().resolve("comm")).startsWith("warpfold") ? 1 : 0;
      } catch (IOException expected) {
        // The thread has just ended.
      }
    }
    return count;
  }

  @Test
  void anotherPlatformIsToldHowToBuild() throws Exception {
    assertContains(child(folder).option("-Dos.arch=riscv64").run("printStartupFailure").out,
        "none for ", "-riscv64", "only for: ", LibraryLoader.platform(), "./gradlew");
  }

  @Test
  void aLibraryThatCannotBeMappedIsExplained() throws Exception {
    String resource = "dev/warpfold/native/" + LibraryLoader.platform() + "/" + LIBRARY;
    Path damaged = folder.resolve("first").resolve(resource);
    Files.createDirectories(damaged.getParent());
    Files.writeString(damaged, "not a library");
    Path unpacked = folder.resolve("unpacked");
    ChildJvm child = child(unpacked).option("-Xbootclasspath/a:" + folder.resolve("first"));
    assertContains(child.run("printStartupFailure").out, LIBRARY + ": ", "warpfold.tmpdir");
    assertArrayEquals(new String[0], unpacked.toFile().list());
    assertContains(LibraryLoader.advice("libc.so.6: version `GLIBC_2.28' not found"),
        "glibc 2.28", "from source");
  }

  @Test
  void diagnosticsNameWhatIsMissingAndTestTheBackend() throws Exception {
    String report = child(folder).withoutGpu().set("nvrtc", folder).run("diagnose").out;
    assertContains(report.replaceAll(" +", " "), "platform " + LibraryLoader.platform(),
        "GPU missing: ", "NVRTC missing: ", "pip install", "backend CPU", "passed");
  }
}
