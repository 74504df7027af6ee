import dev.warpfold.gradle.CargoArtifacts
import dev.warpfold.gradle.JavaRuntime
import dev.warpfold.gradle.SizeLimit

plugins {
  base
  `jvm-ecosystem`
  id("warpfold.java") apply false
}

val bundled = configurations.dependencyScope("bundled")
val jars = configurations.resolvable("jars") {
  extendsFrom(bundled.get())
  attributes.attribute(Usage.USAGE_ATTRIBUTE, objects.named(Usage.JAVA_RUNTIME))
  attributes.attribute(Category.CATEGORY_ATTRIBUTE, objects.named(Category.LIBRARY))
}

dependencies {
  for (path in listOf(":api", ":arrow", ":bench", ":examples")) {
    bundled(project(path))
    bundled(project(path, "tests"))
  }
  bundled(libs.junit.console)
}

val javaRuntime = tasks.register<JavaRuntime>("javaRuntime") {
  modules.addAll("java.logging", "java.management", "java.sql", "java.xml")
  modules.addAll("jdk.unsupported", "jdk.zipfs")
  destination = layout.buildDirectory.dir("runtime")
}

val rustTests = tasks.register<CargoArtifacts>("rustTests") {
  // The driver tests are left out: they build a stand-in driver, which takes a C compiler.
  arguments.addAll("test", "--no-run", "--workspace", "--lib", "--bins")
  arguments.addAll(
    listOf("conformance", "parquet", "queries", "robustness").flatMap { listOf("--test", it) }
  )
  kind = CargoArtifacts.Kind.TESTS
  stripped = true
  destination = layout.buildDirectory.dir("rust-tests")
}

val rustBenchmark = tasks.register<CargoArtifacts>("rustBenchmark") {
  arguments.addAll("build", "--workspace", "--bins")
  kind = CargoArtifacts.Kind.PROGRAMS
  stripped = true
  destination = layout.buildDirectory.dir("rust-benchmark")
}

tasks.withType<Tar>().configureEach {
  compression = Compression.GZIP
  archiveVersion = ""
  useFileSystemPermissions()
}

// The runtime has an archive of its own so that a change to the project does not repack it.
val runtimeArchive = tasks.register<Tar>("runtimeArchive") {
  archiveBaseName = "runtime"
  from(javaRuntime) { into("runtime") }
}

val programsArchive = tasks.register<Tar>("programsArchive") {
  archiveBaseName = "programs"
  compression = Compression.NONE
  from(rustTests) { into("rust-tests") }
  from(rustBenchmark) { into("bin") }
  from(jars) { into("jars") }
  from(layout.settingsDirectory.dir("tests")) { into("tests") }
}

// Each program holds the whole library. Only a window larger than a program finds those repeats.
val packedPrograms = tasks.register<Exec>("packedPrograms") {
  val archive = programsArchive.flatMap { it.archiveFile }.get().asFile
  inputs.files(programsArchive)
  outputs.file("$archive.xz")
  commandLine("xz", "--keep", "--force", "--threads=1", "--lzma2=preset=3,dict=64MiB", archive)
}

val assembleBundle = tasks.register<Sync>("assembleBundle") {
  from(runtimeArchive, packedPrograms)
  from("run") { filePermissions { unix("rwxr-xr-x") } }
  into(layout.settingsDirectory.dir("build/gpu-bundle"))
}

tasks.register<SizeLimit>("gpuBundle") {
  group = "distribution"
  description = "Makes build/gpu-bundle, which runs the tests and benchmarks without Rust or Java."
  subject.from(assembleBundle)
  megabytes = 58
}
