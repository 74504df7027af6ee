package dev.warpfold;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a scenario of {@link Scenarios} in a JVM of its own, since settings are read only once. */
final class ChildJvm {
  /** Settings that say where things are on this machine, which a child needs as much as we do. */
  private static final List<String> INHERITED = List.of("nvrtc", "cacheDir", "device", "tmpdir");

  private final Path folder;
  private final List<String> options = new ArrayList<>();
  private final ProcessBuilder process = new ProcessBuilder();
  private Duration patience = Duration.ofMinutes(2);

  ChildJvm(Path folder) {
    this.folder = folder;
    process.environment().keySet().removeIf(name -> name.startsWith("WARPFOLD_"));
    for (String name : INHERITED) {
      set(name, Settings.get(name, ""));
    }
  }

  ChildJvm set(String setting, Object value) {
    return option("-Dwarpfold." + setting + "=" + value);
  }

  ChildJvm option(String option) {
    options.add(option);
    return this;
  }

  ChildJvm environment(String name, String value) {
    process.environment().put(name, value);
    return this;
  }

  ChildJvm within(Duration patience) {
    this.patience = patience;
    return this;
  }

  ChildJvm withoutGpu() {
    return environment("CUDA_VISIBLE_DEVICES", "");
  }

  /** What a child that succeeded has printed. */
  static final class Output {
    final String out;
    final String err;

    private Output(Path out, Path err) throws IOException {
      this.out = new String(Files.readAllBytes(out), StandardCharsets.UTF_8);
      this.err = new String(Files.readAllBytes(err), StandardCharsets.UTF_8);
    }
  }

  Output run(String... scenarios) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(
        Paths.get(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xcheck:jni",
        "-cp", System.getProperty("java.class.path")));
    command.addAll(options);
    command.add(Scenarios.class.getName());
    command.addAll(List.of(scenarios));
    Path out = folder.resolve("out.txt");
    Path err = folder.resolve("err.txt");
    Process child =
        process.command(command).redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      assertTrue(child.waitFor(patience.toSeconds(), TimeUnit.SECONDS), "the child did not exit");
    } finally {
      child.destroyForcibly();
    }
    Output output = new Output(out, err);
    assertEquals(0, child.exitValue(), output.out + output.err);
    String jniWarning = "(?s).*(WARNING.*JNI|WARNING in native method|Warning: Calling).*";
    assertFalse(output.out.matches(jniWarning), output.out);
    return output;
  }
}
