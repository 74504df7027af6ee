package dev.warpfold.gradle;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Finds programs on the PATH of this build, which a long-lived daemon's own look-up would miss. */
final class Programs {
  private Programs() {}

  static Optional<String> find(String name) {
    String file = Platform.os().equals("windows") ? name + ".exe" : name;
    return searchPath("PATH").stream()
        .map(folder -> folder.resolve(file))
        .filter(Files::isExecutable)
        .map(Path::toString)
        .findFirst();
  }

  /** Returns the folders that an environment variable lists; none if it is not set. */
  static List<Path> searchPath(String variable) {
    String value = Optional.ofNullable(System.getenv(variable)).orElse("");
    return Arrays.stream(value.split(File.pathSeparator))
        .filter(folder -> !folder.isEmpty())
        .map(Path::of)
        .toList();
  }
}
