import dev.warpfold.gradle.CargoArtifacts
import dev.warpfold.gradle.CrateLicences
import dev.warpfold.gradle.CrossToolchain
import dev.warpfold.gradle.GlibcLimit
import dev.warpfold.gradle.Platform
import dev.warpfold.gradle.SizeLimit

plugins {
  id("warpfold.library")
}

description = "Aggregation, windows and rounding of columns, on an NVIDIA GPU or the CPU"

val isRelease = providers.gradleProperty("release").isPresent
val isOptimised = providers.gradleProperty("cargo.profile").get() != "dev"
val glibcMinor = if (isRelease) 28 else 34

val releaseTargets = mapOf(
  "linux-x86_64" to "x86_64-unknown-linux-gnu.2.$glibcMinor",
  "linux-aarch64" to "aarch64-unknown-linux-gnu.2.$glibcMinor",
  "macos-aarch64" to "aarch64-apple-darwin",
)

val checkGlibc = tasks.register<GlibcLimit>("checkGlibc") {
  group = "verification"
  description = "Checks that the libraries need no newer C library than the README says."
  minorVersion = glibcMinor
  // Elsewhere the library is only for the machine that built it, whatever that has.
  strict = isRelease || providers.environmentVariable("CI").isPresent
}

val checkLibraries = tasks.register("checkLibraries") { dependsOn(checkGlibc) }

fun pack(platform: String, name: String, howToBuild: CargoArtifacts.() -> Unit) {
  val library = tasks.register<CargoArtifacts>(name) {
    description = "Builds the JNI library for $platform."
    kind = CargoArtifacts.Kind.SHARED_LIBRARIES
    stripped = false
    destination = layout.buildDirectory.dir("native/$platform")
    howToBuild()
  }
  val checkSize = tasks.register<SizeLimit>("${name}Size") {
    description = "Checks that it is small. A development build is exempt."
    enabled = isOptimised
    subject.from(library)
    compressed = true
    megabytes = 10
  }
  checkGlibc { libraries.from(library) }
  checkLibraries { dependsOn(checkSize) }
  tasks.processResources { from(library) { into("dev/warpfold/native/$platform") } }
}

if (isRelease) {
  for ((platform, target) in releaseTargets) {
    pack(platform, "$platform-library") {
      toolchain = CrossToolchain.of(project)
      arguments.addAll("zigbuild", "--locked", "--package", "warpfold-jni", "--target", target)
    }
  }
  tasks.jar { dependsOn(checkLibraries) }
} else {
  // The whole workspace, so that features are as in the tests and no crate is compiled twice.
  pack(Platform.name(), "nativeLibrary") {
    arguments.addAll("build", "--workspace", "--lib", "--features", "warpfold-jni/testing")
  }
}

val crateLicences = tasks.register<CrateLicences>("crateLicences") {
  description = "Gathers the licences of the crates in the native library."
  arguments.addAll("--package", "warpfold-jni", "--edges", "normal,no-proc-macro")
  if (isRelease) arguments.addAll(CrossToolchain.TARGETS.flatMap { listOf("--target", it) })
  destination = layout.buildDirectory.file("THIRD-PARTY-LICENSES")
}

tasks.jar {
  metaInf.from(crateLicences)
  manifest.attributes(
    "Main-Class" to "dev.warpfold.Diagnostics", "Enable-Native-Access" to "ALL-UNNAMED")
}

val checkNoDependencies = tasks.register("checkNoDependencies") {
  group = "verification"
  description = "Checks that the jar needs no other."
  val needed = files(configurations.runtimeClasspath)
  doLast { check(needed.isEmpty) { "The API must have no dependencies, but has ${needed.files}" } }
}

tasks.check { dependsOn(checkLibraries, checkNoDependencies) }
