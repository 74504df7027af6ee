package dev.warpfold.gradle;

import java.io.File;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.gradle.api.Action;
import org.gradle.api.Project;
import org.gradle.api.file.Directory;
import org.gradle.process.ExecOperations;
import org.gradle.process.ExecSpec;

/**
 * The oldest supported Rust with the standard library of every platform, and Zig as its linker. Zig
 * needs no other system's SDK, and links against any version of glibc.
 */
public record CrossToolchain(String rust, String zig, String zigbuild) implements Serializable {
  /** The platforms that the sources must compile for. */
  public static final List<String> TARGETS = List.of(
      "x86_64-unknown-linux-gnu",
      "aarch64-unknown-linux-gnu",
      "aarch64-apple-darwin",
      "x86_64-pc-windows-msvc");

  /** Returns the versions in the catalog. */
  public static CrossToolchain of(Project project) {
    return new CrossToolchain(
        JavaConventions.version(project, "rust"),
        JavaConventions.version(project, "zig"),
        JavaConventions.version(project, "cargo-zigbuild"));
  }

  /** Returns what makes a process this toolchain's Cargo, after installing it if need be. */
  Action<ExecSpec> install(ExecOperations exec, Directory workspace) {
    // Its dependencies are a C compiler and a C library, and the machine's own will do.
    List<String> packages = new ArrayList<>(List.of("--no-deps", "rust=" + rust));
    TARGETS.forEach(target -> packages.add("rust-std-" + target + "=" + rust));
    Path compiler = Installer.once(exec, "rust-" + rust, installer -> installer.conda(packages));
    Path linker = Installer.once(exec, "cargo-zigbuild-" + zigbuild + "-zig-" + zig,
        installer -> installer.pip(List.of("cargo-zigbuild==" + zigbuild, "ziglang==" + zig)));
    return spec -> {
      // It has Cargo's build, check and test commands, and runs Cargo with Zig set up.
      spec.executable(linker.resolve("bin/cargo-zigbuild"));
      spec.environment("PYTHONPATH", linker);
      spec.environment(
          "PATH", compiler.resolve("bin") + File.pathSeparator + System.getenv("PATH"));
      spec.environment("CARGO_TARGET_DIR", workspace.dir("target/cross"));
    };
  }
}
