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
import java.util.function.Function;
import org.gradle.api.GradleException;
import org.gradle.api.logging.Logging;
import org.gradle.process.ExecOperations;

/** One attempt to install a tool into the user's cache, with pip or micromamba. */
final class Installer {
  private final ExecOperations exec;
  private final Path folder;
  private final List<String> failures = new ArrayList<>();

  private Installer(ExecOperations exec, Path folder) {
    this.exec = exec;
    this.folder = folder;
  }

  /** Returns the path that {@code fetch} gives, which is called unless an earlier build did. */
  static synchronized Path once(
      ExecOperations exec, String tool, Function<Installer, Optional<Path>> fetch) {
    Path home = cacheFolder().resolve(tool);
    try {
      Files.createDirectories(home);
      try (FileChannel lock = FileChannel.open(
          home.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
        lock.lock();
        // Written last, so that an interrupted installation is never taken for a whole one.
        Path link = home.resolve("installed");
        if (!Files.exists(link)) {
          Logging.getLogger(Installer.class).lifecycle("Installing {} into {}", tool, home);
          Installer attempt = new Installer(exec, Files.createTempDirectory(home, "attempt"));
          Path file = fetch.apply(attempt).orElseThrow(() -> new GradleException(String.format(
              "The build needs %s, and will fetch it once one of these works:%n%s",
              tool, String.join("\n", attempt.failures))));
          Files.deleteIfExists(link);
          Files.createSymbolicLink(link, file);
        }
        return Files.readSymbolicLink(link);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot install " + tool + " into " + home, e);
    }
  }

  /** Returns the folder of the packages, whose programs are in {@code bin}. */
  Optional<Path> pip(List<String> requirements) {
    Path target = folder.resolve("pip");
    List<String> options =
        List.of("-m", "pip", "install", "--quiet", "--only-binary=:all:", "--target", "" + target);
    return run("python3", options, requirements, target);
  }

  /** As {@link #pip}, for packages that are published without wheels. */
  Optional<Path> pipFromSource(List<String> requirements) {
    Path target = folder.resolve("pip");
    List<String> options = List.of("-m", "pip", "install", "--quiet", "--target", "" + target);
    return run("python3", options, requirements, target);
  }

  /** Returns the prefix of an environment from conda-forge. */
  Optional<Path> conda(List<String> arguments) {
    Path prefix = folder.resolve("conda");
    List<String> options = List.of("create", "--quiet", "--yes", "--prefix", prefix.toString(),
        "--override-channels", "--channel", "conda-forge");
    return run("micromamba", options, arguments, prefix);
  }

  private Optional<Path> run(String program, List<String> options, List<String> more, Path result) {
    Optional<String> path = Programs.find(program);
    if (path.isEmpty()) {
      failures.add(program + " is not on the PATH.");
      return Optional.empty();
    }
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    int status = exec.exec(spec -> {
      spec.executable(path.get());
      spec.args(options).args(more);
      spec.setStandardOutput(output).setErrorOutput(output).setIgnoreExitValue(true);
    }).getExitValue();
    if (status != 0) {
      failures.add(program + " failed: " + output.toString().strip());
      return Optional.empty();
    }
    return Optional.of(result);
  }

  private static Path cacheFolder() {
    return Programs.searchPath("XDG_CACHE_HOME").stream()
        .findFirst()
        .orElse(Path.of(System.getProperty("user.home"), ".cache"))
        .resolve("warpfold-build");
  }
}
