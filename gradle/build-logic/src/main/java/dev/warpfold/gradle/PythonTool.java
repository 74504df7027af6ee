package dev.warpfold.gradle;

import java.nio.file.Path;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;
import org.gradle.process.ExecOperations;

/** Runs one fixed version of a checker of Python sources, whose program has its package's name. */
@UntrackedTask(because = "The checkers keep caches of their own")
public abstract class PythonTool extends DefaultTask {
  @Input
  public abstract Property<String> getTool();

  @Input
  public abstract Property<String> getToolVersion();

  @Input
  public abstract ListProperty<String> getArguments();

  @Inject
  protected abstract ExecOperations getExec();

  @TaskAction
  public void run() {
    PinnedTool.Source source = new PinnedTool.Source(getTool().get(), "bin/" + getTool().get());
    Path program = new PinnedTool(getToolVersion().get(), source, source).install(getExec());
    getExec().exec(spec -> {
      spec.executable(program);
      // pip puts the packages beside the folder of programs.
      spec.environment("PYTHONPATH", program.getParent().getParent());
      spec.args(getArguments().get());
    });
  }
}
