package dev.warpfold.gradle;

import java.io.File;
import java.util.Locale;
import org.gradle.api.DefaultTask;
import org.gradle.api.GradleException;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;

/** Fails unless a file or folder is smaller than a limit. */
@UntrackedTask(because = "It makes nothing")
public abstract class SizeLimit extends DefaultTask {
  @InputFiles
  public abstract ConfigurableFileCollection getSubject();

  /** The limit, in millions of bytes. */
  @Input
  public abstract Property<Integer> getMegabytes();

  @TaskAction
  public void run() {
    long bytes = getSubject().getAsFileTree().getFiles().stream().mapToLong(File::length).sum();
    int limit = getMegabytes().get();
    String report = String.format(Locale.ROOT, "%s is %.1f MB; it must stay under %d MB.",
        getSubject().getSingleFile().getName(), bytes / 1e6, limit);
    if (bytes >= limit * 1_000_000L) {
      throw new GradleException(report);
    }
    getLogger().lifecycle(report);
  }
}
