import dev.warpfold.gradle.Cargo
import dev.warpfold.gradle.CargoTest
import dev.warpfold.gradle.ClangFormat
import dev.warpfold.gradle.CrossToolchain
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
  arguments.addAll("clippy", "--workspace", "--all-targets", "--all-features", "--", "-D", "warnings")
}

val cargoTest = tasks.register<CargoTest>("cargoTest") {
  group = "verification"
  description = "Runs the Rust tests that need no GPU, which include compiling the kernels."
  arguments.addAll("test", "--workspace", "--no-fail-fast")
  nvrtcVersion = libs.versions.nvrtc
}

val crossToolchain = CrossToolchain.of(project)

val checkOldestRust = tasks.register<Cargo>("checkOldestRust") {
  description = "Checks that everything compiles with the oldest Rust that is supported."
  toolchain = crossToolchain
  arguments.addAll("check", "--workspace", "--all-targets")
}

tasks.register<Cargo>("checkPortability") {
  group = "verification"
  description = "Checks that the Rust sources compile for Windows and each released platform."
  dependsOn(checkOldestRust)
  toolchain = crossToolchain
  arguments.addAll("check", "--workspace")
  // Zig lacks Microsoft's C headers. A check links nothing, so zstd's C is left unbuilt there.
  arguments.addAll("--config", "target.x86_64-pc-windows-msvc.zstd.rustc-link-lib=[]")
  arguments.addAll(CrossToolchain.TARGETS.flatMap { listOf("--target", it) })
}

tasks.register<Cargo>("testAarch64") {
  group = "verification"
  description = "Runs the Rust tests for linux-aarch64 under qemu; see docs/development.md."
  toolchain = crossToolchain
  arguments.addAll("test", "--workspace", "--tests", "--no-fail-fast")
  arguments.addAll("--exclude", "warpfold-cuda", "--exclude", "warpfold-bench")
  arguments.addAll("--target", "aarch64-unknown-linux-gnu")
  for (name in listOf("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "WARPFOLD_TEST_EMULATOR")) {
    environment.put(name, "qemu-aarch64 -L /usr/aarch64-linux-gnu")
  }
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
