package dev.warpfold.gradle;

import java.nio.file.Path;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;
import org.gradle.process.ExecOperations;

/** Runs one fixed version of clang-format, since versions lay out the same code differently. */
@UntrackedTask(because = "Running it is as quick as checking whether it must run")
public abstract class ClangFormat extends DefaultTask {
  @Input
  public abstract Property<String> getToolVersion();

  @Input
  public abstract ListProperty<String> getArguments();

  @InputFiles
  public abstract ConfigurableFileCollection getSources();

  @Inject
  protected abstract ExecOperations getExec();

  @TaskAction
  public void run() {
    Path program = new PinnedTool(
        getToolVersion().get(),
        new PinnedTool.Source("clang-format", "clang_format/data/bin/clang-format"),
        new PinnedTool.Source("clang-format", "bin/clang-format")).install(getExec());
    getExec().exec(spec -> {
      spec.executable(program);
      spec.args(getArguments().get());
      spec.args(getSources().getFiles());
    });
  }
}
