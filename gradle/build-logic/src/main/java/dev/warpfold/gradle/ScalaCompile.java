package dev.warpfold.gradle;

import java.io.File;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.FileSystemOperations;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.tasks.Classpath;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.TaskAction;
import org.gradle.process.ExecOperations;
import org.gradle.work.DisableCachingByDefault;

/** Runs scalac, which unlike Gradle's Scala plugin lets one project build for two versions. */
@DisableCachingByDefault(because = "The build has no cache")
public abstract class ScalaCompile extends DefaultTask {
  @Classpath
  public abstract ConfigurableFileCollection getCompiler();

  @Classpath
  public abstract ConfigurableFileCollection getClasspath();

  @InputFiles
  public abstract ConfigurableFileCollection getSources();

  @Input
  public abstract ListProperty<String> getOptions();

  @OutputDirectory
  public abstract DirectoryProperty getDestination();

  @Inject
  protected abstract ExecOperations getExec();

  @Inject
  protected abstract FileSystemOperations getFiles();

  @TaskAction
  public void run() {
    File destination = getDestination().get().getAsFile();
    getFiles().delete(spec -> spec.delete((Object[]) destination.listFiles()));
    getExec().javaexec(spec -> {
      spec.classpath(getCompiler()).getMainClass().set("scala.tools.nsc.Main");
      // The compiler is done before the optimising JIT would pay.
      spec.jvmArgs("-Xss8m", "-XX:TieredStopAtLevel=1");
      spec.args("-d", destination, "-classpath", getClasspath().getAsPath());
      spec.args(getOptions().get()).args(getSources().getAsFileTree().getFiles());
    });
  }
}
