package dev.warpfold;

import static dev.warpfold.Checks.assertContains;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loading, backend choice, settings, logging and leak reports. */
class StartupTest {
  private static final String LIBRARY = System.mapLibraryName("warpfold_jni");

  @TempDir Path folder;

  private ChildJvm child() {
    return new ChildJvm(folder);
  }

  private static long countLines(String text, String fragment) {
    return text.lines().filter(line -> line.contains(fragment)).count();
  }

  @Test
  void thisSuiteRunsOnTheBackendThatWasAskedFor() {
    String asked = Settings.get("backend", "auto").toUpperCase(Locale.ROOT);
    assertTrue(asked.equals("AUTO") || Backend.valueOf(asked) == Warpfold.backend());
    assertContains(Warpfold.describe(), "chosen because");
  }

  @Test
  void withoutGpuAutoFallsBackAndSaysWhyOnce() throws Exception {
    Path unpacked = folder.resolve("made/on/demand");
    ChildJvm.Output output = child().withoutGpu().set("tmpdir", unpacked)
        .run("printBackend", "groupAndRound", "leakOneColumn");
    assertContains(output.out, "backend CPU");
    assertEquals(1, countLines(output.err, "using the CPU backend"), output.err);
    assertEquals(1, countLines(output.err, "was leaked"), output.err);
    assertContains(output.err, "INT64, 3 rows", "warpfold.debug=true");
    assertArrayEquals(new String[0], unpacked.toFile().list());
  }

  @Test
  void withGpuAutoChoosesIt() throws Exception {
    assumeTrue(Warpfold.backend() == Backend.GPU, "needs a GPU");
    assertContains(child().run("printBackend").out, "backend GPU");
  }

  @Test
  void withoutGpuAskingForItFailsOnlyTheCallsThatNeedIt() throws Exception {
    ChildJvm.Output output = child().withoutGpu().set("backend", "gpu")
        .run("hostOnlyWork", "buildAggregationNatively", "printStartupFailure", "hostOnlyWork");
    assertContains(output.out, "dev.warpfold.CudaException: ");
    assertTrue(output.out.matches("(?si).*CudaException: .*(driver|device|GPU).*"), output.out);
  }

  @Test
  void propertiesWinOverTheEnvironmentWhichFillsTheRest() throws Exception {
    ChildJvm.Output output = child()
        .set("backend", "cpu")
        .environment("WARPFOLD_BACKEND", "gpu")
        .environment("WARPFOLD_THREADS", "3")
        .environment("WARPFOLD_LOG", "info")
        .environment("WARPFOLD_DEBUG", "true")
        .option("-Xmx32m")
        .run("printBackend", "runOutOfHeap", "leakOneColumn");
    assertContains(output.out, "backend CPU", "3 threads");
    assertContains(output.err, "INFO", "warpfold.backend is cpu");
    assertContains(output.err, "was leaked", "allocated here", "Scenarios.leakOneColumn");
  }

  @Test
  void malformedSettingsAreNamed() throws Exception {
    assertContains(child().set("threads", "many").run("printStartupFailure").out,
        "IllegalArgumentException", "warpfold.threads", "many");
  }

  @Test
  void theOverflowSettingGovernsOnlyCallsThatAreGivenNoMode() throws Exception {
    assertEquals("ArithmeticException ".repeat(4),
        child().set("backend", "cpu").run("printOverflows").out);
    assertEquals("-147483649 -1.00 -2147483646 -1.00 ",
        child().set("backend", "cpu").set("overflow", "wrap").run("printOverflows").out);
    assertEquals("IllegalArgumentException ".repeat(4),
        child().set("backend", "cpu").environment("WARPFOLD_OVERFLOW", "clamp")
            .run("printOverflows").out);
  }

  @Test
  void passingTheMemoryLimitLeavesEverythingUsable() throws Exception {
    ChildJvm.Output output = child().set("backend", Warpfold.backend()).set("memoryLimit", 16 << 20)
        .run("runOutOfMemory", "groupAndRound", "printBackend");
    assertContains(output.out, "backend " + Warpfold.backend());
  }

  @Test
  void libraryPathComesBeforeUnpacking() throws Exception {
    String platform =
        LibraryLoader.platform(System.getProperty("os.name"), System.getProperty("os.arch"));
    try (InputStream packed =
        Warpfold.class.getResourceAsStream("native/" + platform + "/" + LIBRARY)) {
      Files.copy(packed, folder.resolve(LIBRARY));
    }
    assertContains(withNowhereToUnpack().run("printBackend").out, "backend CPU");
  }

  @Test
  void everyCallRepeatsWhyTheLibraryDidNotLoad() throws Exception {
    Files.writeString(folder.resolve(LIBRARY), "not a library");
    ChildJvm.Output output = withNowhereToUnpack().run("printStartupFailure", "hostOnlyWork");
    assertContains(output.out, "dev.warpfold.WarpfoldException: cannot load",
        LIBRARY + ": ", "warpfold.tmpdir", "not-a-folder");
  }

  private ChildJvm withNowhereToUnpack() throws IOException {
    return child()
        .set("backend", "cpu")
        .set("tmpdir", Files.createFile(folder.resolve("not-a-folder")))
        .option("-Djava.library.path=" + folder);
  }

  @Test
  void platformsAreNamedAsInTheJar() {
    assertEquals("linux-x86_64", LibraryLoader.platform("Linux", "amd64"));
    assertEquals("linux-aarch64", LibraryLoader.platform("Linux", "aarch64"));
    assertEquals("macos-aarch64", LibraryLoader.platform("Mac OS X", "aarch64"));
    assertEquals("windows-x86_64", LibraryLoader.platform("Windows 11", "amd64"));
  }
}
