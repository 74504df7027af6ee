package dev.warpfold.gradle;

import java.nio.file.Path;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.FileSystemOperations;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.TaskAction;
import org.gradle.process.ExecOperations;
import org.gradle.work.DisableCachingByDefault;

/** Links a small Java runtime from the JDK that runs the build. */
@DisableCachingByDefault(because = "Linking is about as quick as unpacking")
public abstract class JavaRuntime extends DefaultTask {
  @Input
  public abstract ListProperty<String> getModules();

  @Input
  public String getJdk() {
    return System.getProperty("java.home");
  }

  @OutputDirectory
  public abstract DirectoryProperty getDestination();

  @Inject
  protected abstract ExecOperations getExec();

  @Inject
  protected abstract FileSystemOperations getFiles();

  @TaskAction
  public void run() {
    // jlink refuses a folder that exists, and Gradle creates every output folder.
    getFiles().delete(spec -> spec.delete(getDestination()));
    getExec().exec(spec -> spec.commandLine(
        Path.of(getJdk(), "bin", "jlink"),
        "--add-modules", String.join(",", getModules().get()),
        "--strip-debug", "--no-header-files", "--no-man-pages",
        "--output", getDestination().get()));
  }
}
