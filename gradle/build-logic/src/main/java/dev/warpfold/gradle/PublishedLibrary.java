package dev.warpfold.gradle;

import java.util.Map;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.file.Directory;
import org.gradle.api.plugins.BasePluginExtension;
import org.gradle.api.plugins.JavaPluginExtension;
import org.gradle.api.publish.PublishingExtension;
import org.gradle.api.publish.maven.MavenPublication;
import org.gradle.api.tasks.bundling.Jar;
import org.gradle.api.tasks.compile.JavaCompile;

/**
 * A jar for users, on Java 11, with its POM, sources and Javadoc. The project {@code api} is the
 * artifact {@code warpfold} and the module {@code dev.warpfold}; any other adds its name to both.
 */
public final class PublishedLibrary implements Plugin<Project> {
  /** Below the root: stands in for {@code ~/.m2/repository} when the checks use the artifacts. */
  public static final String TRIAL_REPOSITORY = "build/maven-repository";

  @Override
  public void apply(Project project) {
    project.getPluginManager().apply("java-library");
    project.getPluginManager().apply("maven-publish");
    project.getPluginManager().apply(JavaConventions.class);
    String suffix = project.getName().equals("api") ? "" : "-" + project.getName();
    String artifact = "warpfold" + suffix;
    project.getExtensions().getByType(BasePluginExtension.class).getArchivesName().set(artifact);
    configureJars(project, "dev." + artifact.replace('-', '.'));
    configurePublication(project, artifact);
  }

  private static void configureJars(Project project, String module) {
    project.getTasks().named("compileJava", JavaCompile.class, task -> {
      task.getOptions().getRelease().set(11);
      // The default links each concatenation at its first use, which slows the first answer.
      task.getOptions().getCompilerArgs().add("-XDstringConcat=inline");
    });
    JavaPluginExtension java = project.getExtensions().getByType(JavaPluginExtension.class);
    java.withSourcesJar();
    java.withJavadocJar();
    project.getTasks().named("jar", Jar.class, jar -> {
      jar.getManifest().attributes(Map.of("Automatic-Module-Name", module));
      jar.getManifest().attributes(Map.of("Implementation-Version", project.getVersion()));
      jar.getMetaInf().from(project.getLayout().getSettingsDirectory().file("LICENSE"));
    });
  }

  private static void configurePublication(Project project, String artifact) {
    PublishingExtension publishing = project.getExtensions().getByType(PublishingExtension.class);
    publishing.getPublications().create("library", MavenPublication.class, publication -> {
      publication.setArtifactId(artifact);
      publication.from(project.getComponents().getByName("java"));
      publication.pom(pom -> {
        pom.getName().set(artifact);
        pom.getDescription().set(project.provider(project::getDescription));
        pom.licenses(licenses -> licenses.license(license -> {
          license.getName().set("Apache-2.0");
          license.getUrl().set("https://www.apache.org/licenses/LICENSE-2.0.txt");
        }));
      });
    });
    Directory trial = project.getLayout().getSettingsDirectory().dir(TRIAL_REPOSITORY);
    publishing.getRepositories().maven(repository -> {
      repository.setName("trial");
      repository.setUrl(trial);
    });
  }
}
