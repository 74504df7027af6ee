package dev.warpfold.gradle;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Locale;
import java.util.zip.DeflaterInputStream;
import org.gradle.api.DefaultTask;
import org.gradle.api.GradleException;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.Optional;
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

  /** Whether to measure it as a jar would hold it. By default it is measured as it is. */
  @Input
  @Optional
  public abstract Property<Boolean> getCompressed();

  @TaskAction
  public void run() {
    boolean isCompressed = getCompressed().getOrElse(false);
    long bytes = getSubject().getAsFileTree().getFiles().stream()
        .mapToLong(isCompressed ? SizeLimit::compressed : File::length).sum();
    int limit = getMegabytes().get();
    String report = String.format(Locale.ROOT, "%s is %.1f MB%s; it must stay under %d MB.",
        getSubject().getSingleFile().getName(), bytes / 1e6, isCompressed ? " compressed" : "",
        limit);
    if (bytes >= limit * 1_000_000L) {
      throw new GradleException(report);
    }
    getLogger().lifecycle(report);
  }

  private static long compressed(File file) {
    try (InputStream deflated = new DeflaterInputStream(Files.newInputStream(file.toPath()))) {
      return deflated.transferTo(OutputStream.nullOutputStream());
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
