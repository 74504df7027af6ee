import dev.warpfold.gradle.CargoArtifacts
import dev.warpfold.gradle.Platform
import dev.warpfold.gradle.SizeLimit

plugins {
  `java-library`
  id("warpfold.java")
}

base.archivesName = "warpfold"

tasks.compileJava { options.release = 11 }

val nativeLibrary = tasks.register<CargoArtifacts>("nativeLibrary") {
  description = "Builds the JNI library for this machine."
  // The whole workspace, so that features are as in the tests and no crate is compiled twice.
  arguments.addAll("build", "--workspace", "--lib")
  kind = CargoArtifacts.Kind.SHARED_LIBRARIES
  stripped = false
  destination = layout.buildDirectory.dir("native")
}

tasks.processResources {
  from(nativeLibrary) { into("dev/warpfold/native/${Platform.name()}") }
}

tasks.jar {
  manifest.attributes("Automatic-Module-Name" to "dev.warpfold", "Implementation-Version" to version)
  metaInf.from(layout.settingsDirectory.file("LICENSE"))
}

val checkJarSize = tasks.register<SizeLimit>("checkJarSize") {
  group = "verification"
  description = "Checks that the jar is small. A development build of the library is exempt."
  enabled = providers.gradleProperty("cargo.profile").get() != "dev"
  subject.from(tasks.jar)
  megabytes = 10
}

val checkNoDependencies = tasks.register("checkNoDependencies") {
  group = "verification"
  description = "Checks that the jar needs no other."
  val needed = files(configurations.runtimeClasspath)
  doLast { check(needed.isEmpty) { "The API must have no dependencies, but has ${needed.files}" } }
}

tasks.check { dependsOn(checkJarSize, checkNoDependencies) }
