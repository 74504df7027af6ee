import dev.warpfold.gradle.Cargo
import dev.warpfold.gradle.CargoTest
import dev.warpfold.gradle.ClangFormat
import dev.warpfold.gradle.PythonTool

plugins {
  base
  id("warpfold.java") apply false
}

val cargoFmt = tasks.register<Cargo>("cargoFmt") {
  group = "verification"
  description = "Checks the layout of the Rust sources."
  arguments.addAll("fmt", "--all", "--check")
}

val cargoClippy = tasks.register<Cargo>("cargoClippy") {
  group = "verification"
  description = "Lints the Rust sources."
  arguments.addAll("clippy", "--workspace", "--all-targets", "--", "-D", "warnings")
}

val cargoTest = tasks.register<CargoTest>("cargoTest") {
  group = "verification"
  description = "Runs the Rust tests that need no GPU, which include compiling the kernels."
  arguments.addAll("test", "--workspace", "--no-fail-fast")
  nvrtcVersion = libs.versions.nvrtc
}

tasks.withType<ClangFormat>().configureEach {
  toolVersion = libs.versions.clang.format
  sources.from(fileTree("kernels") { include("**/*.cu", "**/*.cuh") })
}

val clangFormat = tasks.register<ClangFormat>("clangFormat") {
  group = "verification"
  description = "Checks the layout of the CUDA sources."
  arguments.addAll("--dry-run", "--Werror")
}

tasks.register<ClangFormat>("formatKernels") {
  group = "formatting"
  description = "Lays out the CUDA sources."
  arguments.add("-i")
}

fun pythonCheck(name: String, purpose: String, version: Provider<String>, vararg command: String) =
  tasks.register<PythonTool>(name) {
    group = "verification"
    description = purpose
    tool = command.first()
    toolVersion = version
    arguments.addAll(command.drop(1))
  }

val pythonChecks = listOf(
  pythonCheck("ruffFormat", "Checks the layout of the Python sources.", libs.versions.ruff,
    "ruff", "format", "--check"),
  pythonCheck("ruffLint", "Lints the Python sources.", libs.versions.ruff, "ruff", "check"),
  pythonCheck("mypy", "Checks the types of the Python sources.", libs.versions.mypy, "mypy"),
)

tasks.check {
  dependsOn(pythonChecks)
  dependsOn(cargoFmt, cargoClippy, cargoTest, clangFormat)
  dependsOn(gradle.includedBuild("build-logic").task(":check"))
}
