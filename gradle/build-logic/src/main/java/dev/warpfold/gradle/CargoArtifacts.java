package dev.warpfold.gradle;

import groovy.json.JsonSlurper;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.inject.Inject;
import org.gradle.api.GradleException;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.FileSystemOperations;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.UntrackedTask;

/** Builds with Cargo and collects what it made, wherever the user keeps Cargo's target folder. */
@UntrackedTask(because = "Cargo knows what is up to date")
public abstract class CargoArtifacts extends Cargo {
  /** Which of Cargo's outputs to collect. */
  public enum Kind { SHARED_LIBRARIES, PROGRAMS, TESTS }

  @Input
  public abstract Property<Kind> getKind();

  /** Whether to remove the symbols from the copies. */
  @Input
  public abstract Property<Boolean> getStripped();

  @OutputDirectory
  public abstract DirectoryProperty getDestination();

  @Inject
  protected abstract FileSystemOperations getFiles();

  private final String profile = getProject().getProviders().gradleProperty("cargo.profile").get();

  @Override
  public void run() {
    ByteArrayOutputStream messages = new ByteArrayOutputStream();
    cargo(spec -> {
      spec.args("--profile", profile, "--message-format", "json-render-diagnostics");
      spec.setStandardOutput(messages);
    });
    List<?> artifacts = messages.toString(StandardCharsets.UTF_8).lines()
        .filter(line -> line.startsWith("{"))
        .map(line -> (Map<?, ?>) new JsonSlurper().parseText(line))
        .filter(message -> "compiler-artifact".equals(message.get("reason")))
        .flatMap(this::wantedFiles)
        .toList();
    if (artifacts.isEmpty()) {
      throw new GradleException("cargo " + getArguments().get() + " made no " + getKind().get());
    }
    getFiles().sync(spec -> spec.from(artifacts).into(getDestination()));
    if (getStripped().get()) {
      getExec().exec(spec -> spec.commandLine("strip").args(copies()));
    }
  }

  private Set<File> copies() {
    return getDestination().getAsFileTree().getFiles();
  }

  private Stream<?> wantedFiles(Map<?, ?> artifact) {
    boolean isTest = (Boolean) ((Map<?, ?>) artifact.get("profile")).get("test");
    List<?> targetKinds = (List<?>) ((Map<?, ?>) artifact.get("target")).get("kind");
    Stream<?> executable = Stream.ofNullable(artifact.get("executable"));
    return switch (getKind().get()) {
      case TESTS -> executable.filter(file -> isTest);
      case PROGRAMS -> executable.filter(file -> !isTest);
      case SHARED_LIBRARIES -> ((List<?>) artifact.get("filenames")).stream()
          .filter(file -> targetKinds.contains("cdylib"))
          .filter(file -> file.toString().matches(".*\\.(so|dylib|dll)"));
    };
  }
}
