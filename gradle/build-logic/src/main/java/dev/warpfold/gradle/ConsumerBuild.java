package dev.warpfold.gradle;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.FileSystemOperations;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputDirectory;
import org.gradle.api.tasks.Optional;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;
import org.gradle.process.ExecOperations;

/** Builds a user's project from a copy outside the checkout, where it can reach nothing of ours. */
@UntrackedTask(because = "What it tests is in a repository that other builds write to")
public abstract class ConsumerBuild extends DefaultTask {
  @InputDirectory
  public abstract DirectoryProperty getSources();

  /** The program to run; by default Maven, which is fetched if it is not on the PATH. */
  @Input
  @Optional
  public abstract Property<String> getProgram();

  @Input
  public abstract ListProperty<String> getArguments();

  @Inject
  protected abstract ExecOperations getExec();

  @Inject
  protected abstract FileSystemOperations getFiles();

  private final String mavenVersion = JavaConventions.version(getProject(), "maven");

  @TaskAction
  public void run() throws IOException {
    String program = getProgram().isPresent() ? getProgram().get() : maven();
    Path copy = Files.createTempDirectory("warpfold-consumer");
    try {
      getFiles().copy(spec -> spec.from(getSources()).into(copy));
      getExec().exec(spec -> {
        spec.executable(program);
        spec.args(getArguments().get());
        spec.environment("JAVA_HOME", System.getProperty("java.home"));
        spec.workingDir(copy);
      });
    } finally {
      getFiles().delete(spec -> spec.delete(copy));
    }
  }

  private String maven() {
    return Programs.find("mvn").orElseGet(() -> Installer
        .once(getExec(), "maven-" + mavenVersion,
            installer -> installer.conda(List.of("--no-deps", "maven=" + mavenVersion)))
        .resolve("bin/mvn")
        .toString());
  }
}
