package dev.warpfold.gradle;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.artifacts.ConfigurationContainer;
import org.gradle.api.artifacts.VersionCatalog;
import org.gradle.api.artifacts.VersionCatalogsExtension;
import org.gradle.api.artifacts.dsl.DependencyHandler;
import org.gradle.api.file.Directory;
import org.gradle.api.plugins.quality.CheckstyleExtension;
import org.gradle.api.provider.ProviderFactory;
import org.gradle.api.tasks.JavaExec;
import org.gradle.api.tasks.SourceSet;
import org.gradle.api.tasks.SourceSetContainer;
import org.gradle.api.tasks.TaskProvider;
import org.gradle.api.tasks.bundling.Jar;
import org.gradle.api.tasks.compile.JavaCompile;
import org.gradle.api.tasks.javadoc.Javadoc;
import org.gradle.api.tasks.testing.Test;
import org.gradle.api.tasks.testing.logging.TestExceptionFormat;
import org.gradle.external.javadoc.CoreJavadocOptions;

/** What every Java project shares: compiler flags, Checkstyle, Javadoc, JUnit and settings. */
public final class JavaConventions implements Plugin<Project> {
  @Override
  public void apply(Project project) {
    project.getPluginManager().apply("java");
    configureCompiler(project);
    configureCheckstyle(project);
    configureJavadoc(project);
    configureJunit(project, catalog(project));
    shareTests(project);
    forwardSettings(project);
    allowNativeMemory(project);
  }

  static String version(Project project, String name) {
    return catalog(project).findVersion(name).orElseThrow().getRequiredVersion();
  }

  private static VersionCatalog catalog(Project project) {
    return project.getExtensions().getByType(VersionCatalogsExtension.class).named("libs");
  }

  private static void configureCompiler(Project project) {
    project.getTasks().withType(JavaCompile.class).configureEach(task -> {
      task.getOptions().getRelease().convention(17);
      task.getOptions().setEncoding("UTF-8");
      task.getOptions().getCompilerArgs().addAll(List.of("-Xlint:all", "-Werror"));
    });
  }

  private static void configureCheckstyle(Project project) {
    project.getPluginManager().apply("checkstyle");
    CheckstyleExtension checkstyle = project.getExtensions().getByType(CheckstyleExtension.class);
    checkstyle.setToolVersion(version(project, "checkstyle"));
    checkstyle.getConfigDirectory().set(rootFolder(project, "gradle/checkstyle"));
  }

  private static void configureJavadoc(Project project) {
    project.getTasks().withType(Javadoc.class).configureEach(task -> {
      CoreJavadocOptions options = (CoreJavadocOptions) task.getOptions();
      options.setEncoding("UTF-8");
      // Checkstyle decides what must have a comment; doclint checks the comments that exist.
      options.addBooleanOption("Xdoclint:all,-missing", true);
      options.addBooleanOption("Werror", true);
    });
    project.getTasks().named("check", check -> check.dependsOn("javadoc"));
  }

  private static void configureJunit(Project project, VersionCatalog libs) {
    DependencyHandler dependencies = project.getDependencies();
    dependencies.add(
        "testImplementation", dependencies.platform(libs.findLibrary("junit-bom").orElseThrow()));
    dependencies.add("testImplementation", libs.findLibrary("junit-jupiter").orElseThrow());
    dependencies.add("testRuntimeOnly", libs.findLibrary("junit-launcher").orElseThrow());

    Directory data = rootFolder(project, "tests");
    project.getTasks().withType(Test.class).configureEach(task -> {
      task.useJUnitPlatform();
      task.systemProperty("warpfold.test.data", data.getAsFile().getPath());
      task.getInputs().files(data).withPropertyName("testData");
      task.getInputs().property(
          "environment", project.getProviders().environmentVariablesPrefixedBy("WARPFOLD_"));
      task.getTestLogging().events("failed", "skipped");
      task.getTestLogging().setExceptionFormat(TestExceptionFormat.FULL);
      task.addTestListener(new TestTotals(project.getName()));
    });
  }

  /** Offers the compiled tests and what they need as {@code tests}, to be run without Gradle. */
  private static void shareTests(Project project) {
    SourceSet tests = project.getExtensions().getByType(SourceSetContainer.class).getByName("test");
    TaskProvider<Jar> jar = project.getTasks().register("testJar", Jar.class, task -> {
      task.getArchiveClassifier().set("tests");
      task.getDestinationDirectory().set(project.getLayout().getBuildDirectory().dir("test-jar"));
      task.from(tests.getOutput());
    });
    ConfigurationContainer configurations = project.getConfigurations();
    configurations.consumable("tests", shared -> {
      shared.extendsFrom(configurations.getByName("testImplementation"));
      shared.extendsFrom(configurations.getByName("testRuntimeOnly"));
      shared.getOutgoing().artifact(jar);
    });
  }

  /** Passes {@code -Dwarpfold.*} and {@code -Pwarpfold.*} on to the JVMs that Gradle starts. */
  private static void forwardSettings(Project project) {
    ProviderFactory providers = project.getProviders();
    Map<String, String> settings = new TreeMap<>();
    settings.putAll(providers.gradlePropertiesPrefixedBy("warpfold.").get());
    settings.putAll(providers.systemPropertiesPrefixedBy("warpfold.").get());
    project.getTasks().withType(Test.class).configureEach(task -> task.systemProperties(settings));
    project.getTasks().withType(JavaExec.class)
        .configureEach(task -> task.systemProperties(settings));
  }

  /** Arrow's allocators read the addresses of direct buffers. */
  private static void allowNativeMemory(Project project) {
    String option = "--add-opens=java.base/java.nio=ALL-UNNAMED";
    project.getTasks().withType(Test.class).configureEach(task -> task.jvmArgs(option));
    project.getTasks().withType(JavaExec.class).configureEach(task -> task.jvmArgs(option));
  }

  private static Directory rootFolder(Project project, String path) {
    return project.getLayout().getSettingsDirectory().dir(path);
  }
}
