package dev.warpfold.gradle;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.regex.Pattern;
import org.gradle.api.DefaultTask;
import org.gradle.api.GradleException;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;

/** Checks that Linux libraries need no newer C library than a limit. */
@UntrackedTask(because = "It makes nothing")
public abstract class GlibcLimit extends DefaultTask {
  private static final Pattern SYMBOL_VERSION = Pattern.compile("GLIBC_2\\.(\\d+)");

  @InputFiles
  public abstract ConfigurableFileCollection getLibraries();

  /** The x of the oldest glibc 2.x that must do. */
  @Input
  public abstract Property<Integer> getMinorVersion();

  /** Whether passing the limit is an error, rather than a warning. */
  @Input
  public abstract Property<Boolean> getStrict();

  @TaskAction
  public void run() throws IOException {
    int limit = getMinorVersion().get();
    for (File library : getLibraries().getAsFileTree().matching(only -> only.include("**/*.so"))) {
      int needed = SYMBOL_VERSION
          .matcher(Files.readString(library.toPath(), StandardCharsets.ISO_8859_1))
          .results()
          .mapToInt(match -> Integer.parseInt(match.group(1)))
          .max()
          .orElse(0);
      String report = String.format("%s needs glibc 2.%d; the oldest supported is 2.%d.",
          library.getParentFile().getName(), needed, limit);
      if (needed > limit && getStrict().get()) {
        throw new GradleException(report);
      }
      getLogger().lifecycle(report);
    }
  }
}
