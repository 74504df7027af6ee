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

val checkGlibc = tasks.register("checkGlibc") {
  group = "verification"
  description = "Checks that the library needs no newer C library than the README says."
  val oldestMinor = 34
  val libraries = files(nativeLibrary).asFileTree
  // Elsewhere the library is only for the machine that built it, whatever that has.
  val isStrict = providers.environmentVariable("CI").isPresent
  inputs.files(libraries)
  doLast {
    val needed = libraries
      .flatMap { Regex("GLIBC_2\\.(\\d+)").findAll(it.readText(Charsets.ISO_8859_1)) }
      .maxOfOrNull { it.groupValues[1].toInt() } ?: 0
    val complaint = "The library needs glibc 2.$needed; the oldest supported is 2.$oldestMinor."
    if (needed > oldestMinor) {
      if (isStrict) error(complaint) else logger.warn(complaint)
    }
  }
}

tasks.check { dependsOn(checkJarSize, checkNoDependencies, checkGlibc) }
