package dev.warpfold.gradle;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.gradle.api.GradleException;
import org.gradle.api.logging.Logging;
import org.gradle.process.ExecOperations;

/** A tool that the build installs once into the user's cache, with pip or else micromamba. */
record PinnedTool(String version, Source pypi, Source condaForge) {
  /** A package, and the path of the wanted file inside its installation. */
  record Source(String name, String file) {}

  /** Returns the wanted file, after installing it unless an earlier build did. */
  Path install(ExecOperations exec) {
    Path home = cacheFolder().resolve(condaForge.name + "-" + version);
    try {
      Files.createDirectories(home);
      try (FileChannel lock = FileChannel.open(
          home.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
        lock.lock();
        // Written last, so that an interrupted installation is never taken for a whole one.
        Path link = home.resolve("installed");
        if (!Files.exists(link)) {
          Path file = fetch(exec, Files.createTempDirectory(home, "attempt"));
          Files.deleteIfExists(link);
          Files.createSymbolicLink(link, file);
        }
        return Files.readSymbolicLink(link);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot install " + condaForge.name + " into " + home, e);
    }
  }

  private Path fetch(ExecOperations exec, Path folder) {
    Logging.getLogger(PinnedTool.class)
        .lifecycle("Installing {} {} into {}", condaForge.name, version, folder.getParent());
    List<String> failures = new ArrayList<>();
    Path pip = folder.resolve("pip");
    if (succeeds(exec, failures, "python3", "-m", "pip", "install", "--quiet",
        "--only-binary=:all:", "--target", pip.toString(), pypi.name + "==" + version)) {
      return pip.resolve(pypi.file);
    }
    Path conda = folder.resolve("conda");
    if (succeeds(exec, failures, "micromamba", "create", "--quiet", "--yes",
        "--prefix", conda.toString(), "--override-channels", "--channel", "conda-forge",
        condaForge.name + "=" + version)) {
      return conda.resolve(condaForge.file);
    }
    throw new GradleException(String.format(
        "The checks need %s %s. Install Python 3 with pip, or micromamba, and they will fetch it."
            + "%n%s",
        condaForge.name, version, String.join("\n", failures)));
  }

  private static boolean succeeds(
      ExecOperations exec, List<String> failures, String program, String... arguments) {
    Optional<String> path = Programs.find(program);
    if (path.isEmpty()) {
      failures.add(program + " is not on the PATH.");
      return false;
    }
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    int status = exec.exec(spec -> {
      spec.executable(path.get());
      spec.args(List.of(arguments));
      spec.setStandardOutput(output).setErrorOutput(output).setIgnoreExitValue(true);
    }).getExitValue();
    if (status != 0) {
      failures.add(program + " failed: " + output.toString().strip());
    }
    return status == 0;
  }

  private static Path cacheFolder() {
    return Programs.searchPath("XDG_CACHE_HOME").stream()
        .findFirst()
        .orElse(Path.of(System.getProperty("user.home"), ".cache"))
        .resolve("warpfold-build");
  }
}
