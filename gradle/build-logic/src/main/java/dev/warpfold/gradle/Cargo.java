package dev.warpfold.gradle;

import javax.inject.Inject;
import org.gradle.api.Action;
import org.gradle.api.DefaultTask;
import org.gradle.api.GradleException;
import org.gradle.api.file.ProjectLayout;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.MapProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.Optional;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;
import org.gradle.process.ExecOperations;
import org.gradle.process.ExecSpec;

/** Runs Cargo on the workspace. */
@UntrackedTask(because = "Cargo knows what is up to date")
public abstract class Cargo extends DefaultTask {
  /** Cargo's arguments, starting with the subcommand. */
  @Input
  public abstract ListProperty<String> getArguments();

  /** The tools to build with, in place of the user's Rust. */
  @Input
  @Optional
  public abstract Property<CrossToolchain> getToolchain();

  @Input
  public abstract MapProperty<String, String> getEnvironment();

  @Inject
  protected abstract ExecOperations getExec();

  @Inject
  protected abstract ProjectLayout getLayout();

  @TaskAction
  public void run() {
    cargo(spec -> {});
  }

  final void cargo(Action<ExecSpec> adjust) {
    Action<ExecSpec> chooseRust = getToolchain().isPresent()
        ? getToolchain().get().install(getExec(), getLayout().getSettingsDirectory())
        : spec -> spec.executable(Programs.find("cargo").orElseThrow(() -> new GradleException(
            "cargo is not on the PATH. Install Rust from https://rustup.rs and try again.")));
    getExec().exec(spec -> {
      chooseRust.execute(spec);
      spec.environment(getEnvironment().get());
      spec.args(getArguments().get());
      spec.workingDir(getLayout().getSettingsDirectory());
      adjust.execute(spec);
    });
  }
}
