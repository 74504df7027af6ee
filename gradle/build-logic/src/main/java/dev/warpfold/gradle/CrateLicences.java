package dev.warpfold.gradle;

import groovy.json.JsonSlurper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.UntrackedTask;

/** Gathers the licences of the crates that the arguments, those of {@code cargo tree}, select. */
@UntrackedTask(because = "Cargo knows what is up to date")
public abstract class CrateLicences extends Cargo {
  @OutputFile
  public abstract RegularFileProperty getDestination();

  @Override
  public void run() {
    List<String> tree = new ArrayList<>(List.of("tree", "--prefix", "none", "--format", "{p}"));
    tree.addAll(getArguments().get());
    Set<String> linked =
        output(tree).lines().map(line -> line.replace(" (*)", "")).collect(Collectors.toSet());
    String json = output(List.of("metadata", "--locked", "--format-version", "1"));
    List<?> crates = (List<?>) ((Map<?, ?>) new JsonSlurper().parseText(json)).get("packages");
    StringBuilder text = new StringBuilder("The native library holds these.\n\n");
    text.append("Rust's standard library: MIT OR Apache-2.0\n");
    Map<String, List<String>> holders = new LinkedHashMap<>();
    try {
      for (Object entry : crates) {
        Map<?, ?> crate = (Map<?, ?>) entry;
        String name = crate.get("name") + " v" + crate.get("version");
        if (linked.contains(name)) {
          text.append(name).append(": ").append(crate.get("license")).append('\n');
          for (Path file : licenceFiles(Path.of((String) crate.get("manifest_path")).getParent())) {
            holders.computeIfAbsent(Files.readString(file), same -> new ArrayList<>()).add(name);
          }
        }
      }
      holders.forEach((licence, names) ->
          text.append("\n==== ").append(String.join(", ", names)).append("\n\n").append(licence));
      Files.writeString(getDestination().get().getAsFile().toPath(), text);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private String output(List<String> arguments) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    cargo(spec -> spec.setArgs(arguments).setStandardOutput(bytes));
    return bytes.toString(StandardCharsets.UTF_8);
  }

  private static List<Path> licenceFiles(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      String names = "(?i)(LICEN[CS]E|NOTICE|COPYING).*";
      return files.filter(Files::isRegularFile)
          .filter(file -> file.getFileName().toString().matches(names))
          .sorted()
          .toList();
    }
  }
}
