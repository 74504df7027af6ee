package dev.warpfold;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Locale;

/** Finds the native library, on {@code java.library.path} or in the jar, and loads it. */
final class LibraryLoader {
  private static final String NAME = "warpfold_jni";

  private LibraryLoader() {}

  /** On failure, the message holds what the system said about each place that was tried. */
  static void load() {
    try {
      System.loadLibrary(NAME);
    } catch (UnsatisfiedLinkError fromPath) {
      Path folder = null;
      try {
        folder = Paths.get(Settings.get("tmpdir", System.getProperty("java.io.tmpdir")));
        loadFromJar(folder);
      } catch (IOException | UnsatisfiedLinkError | RuntimeException fromJar) {
        throw new WarpfoldException(
            "cannot load the warpfold native library"
                + "\n  from java.library.path: " + fromPath.getMessage()
                + "\n  from the jar, through " + folder + " (warpfold.tmpdir, which must allow"
                + " writing and executing): " + fromJar,
            fromJar);
      }
    }
  }

  private static void loadFromJar(Path folder) throws IOException {
    String fileName = System.mapLibraryName(NAME);
    String platform = platform(System.getProperty("os.name"), System.getProperty("os.arch"));
    String resource = "/dev/warpfold/native/" + platform + "/" + fileName;
    try (InputStream library = LibraryLoader.class.getResourceAsStream(resource)) {
      if (library == null) {
        throw new FileNotFoundException(
            "this jar has no library for " + platform + " (" + resource + "); build one from"
                + " source on this machine with ./gradlew jar");
      }
      // A name of its own lets several JVMs and class loaders unpack at once.
      Path file = Files.createTempFile(Files.createDirectories(folder), "warpfold-", fileName);
      try {
        try (OutputStream out = Files.newOutputStream(file)) {
          library.transferTo(out);
        }
        System.load(file.toAbsolutePath().toString());
      } finally {
        // A mapped library outlives its file, except on Windows, which refuses to delete it.
        if (!file.toFile().delete()) {
          file.toFile().deleteOnExit();
        }
      }
    }
  }

  static String platform(String osName, String osArch) {
    String os = osName.toLowerCase(Locale.ROOT).split(" ")[0];
    String arch = osArch.equals("amd64") ? "x86_64" : osArch.equals("arm64") ? "aarch64" : osArch;
    return (os.equals("mac") ? "macos" : os) + "-" + arch;
  }
}
