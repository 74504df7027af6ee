package dev.warpfold.gradle;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.UntrackedTask;

/** Runs the Rust tests with an NVRTC for those that compile kernels, fetching one if need be. */
@UntrackedTask(because = "Cargo knows what is up to date")
public abstract class CargoTest extends Cargo {
  private static final String SETTING = "WARPFOLD_NVRTC";
  private static final List<String> LIBRARIES = List.of("libnvrtc.so.13", "libnvrtc.so.12");

  /** The version to fetch when the machine has no NVRTC. */
  @Input
  public abstract Property<String> getNvrtcVersion();

  @Override
  public void run() {
    if (!Platform.os().equals("linux")) {
      getLogger().warn("Skipping the tests of warpfold-cuda: they need NVRTC for Linux.");
      cargo(spec -> spec.args("--exclude", "warpfold-cuda"));
      return;
    }
    String nvrtc = Optional.ofNullable(System.getenv(SETTING))
        .orElseGet(() -> presentNvrtc().orElseGet(this::fetchNvrtc).toString());
    getLogger().lifecycle("Compiling kernels with the NVRTC at {}", nvrtc);
    cargo(spec -> spec.environment(SETTING, nvrtc));
  }

  private static Optional<Path> presentNvrtc() {
    Stream<Path> configured = Stream.of("LD_LIBRARY_PATH", "CUDA_HOME", "CONDA_PREFIX")
        .flatMap(variable -> Programs.searchPath(variable).stream());
    return Stream.concat(configured, Stream.of(Path.of("/usr/local/cuda"), Path.of("/usr")))
        .flatMap(root -> Stream.of("", "lib64", "lib", "lib/x86_64-linux-gnu").map(root::resolve))
        .flatMap(folder -> LIBRARIES.stream().map(folder::resolve))
        .filter(Files::exists)
        .findFirst();
  }

  private Path fetchNvrtc() {
    String version = getNvrtcVersion().get();
    String major = version.split("\\.")[0];
    String library = "lib/libnvrtc.so." + major;
    return new PinnedTool(
        version,
        new PinnedTool.Source("nvidia-cuda-nvrtc", "nvidia/cu" + major + "/" + library),
        new PinnedTool.Source("cuda-nvrtc", library)).install(getExec());
  }
}
