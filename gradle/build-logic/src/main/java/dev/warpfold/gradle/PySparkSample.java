package dev.warpfold.gradle;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.GradleException;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFile;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;
import org.gradle.process.ExecOperations;

/** Runs a page's Python sample as it is written, from the page's folder, with PySpark at hand. */
@UntrackedTask(because = "It is a test, and makes nothing")
public abstract class PySparkSample extends DefaultTask {
  private static final Pattern SAMPLE = Pattern.compile("```python\n(.*?)```", Pattern.DOTALL);

  @InputFile
  public abstract RegularFileProperty getPage();

  @Input
  public abstract Property<String> getSparkVersion();

  /** What it must print, among other things. */
  @Input
  public abstract ListProperty<String> getExpected();

  @Inject
  protected abstract ExecOperations getExec();

  @TaskAction
  public void run() throws IOException {
    Path page = getPage().get().getAsFile().toPath();
    Matcher sample = SAMPLE.matcher(Files.readString(page));
    if (!sample.find()) {
      throw new GradleException(page + " has no Python sample");
    }
    String version = getSparkVersion().get();
    Path packages = Installer.once(getExec(), "pyspark-" + version,
        installer -> installer.pipFromSource(List.of("pyspark==" + version)));
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    int status = getExec().exec(spec -> {
      spec.commandLine("python3", "-c", sample.group(1)).workingDir(page.getParent());
      spec.environment("PYTHONPATH", packages).environment("SPARK_LOCAL_IP", "127.0.0.1");
      spec.environment("SPARK_HOME", packages.resolve("pyspark"));
      spec.setStandardOutput(output).setErrorOutput(output).setIgnoreExitValue(true);
    }).getExitValue();
    String printed = output.toString();
    if (status != 0 || !getExpected().get().stream().allMatch(printed::contains)) {
      throw new GradleException("The sample should print " + getExpected().get() + ":\n" + printed);
    }
  }
}
