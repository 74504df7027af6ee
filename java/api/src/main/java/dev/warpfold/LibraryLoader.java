package dev.warpfold;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;

/** Finds the native library, on {@code java.library.path} or in the jar, and loads it. */
final class LibraryLoader {
  private static final String NAME = "warpfold_jni";
  private static final String PREFIX = "warpfold-";
  private static final String[] RELEASED = {"linux-x86_64", "linux-aarch64", "macos-aarch64"};
  private static final String BUILD_FROM_SOURCE =
      "build the jar from source on this machine: install Rust and JDK 17, and run"
          + " ./gradlew publishToMavenLocal in a clone of warpfold";

  /** No JVM takes this long between unpacking a library and loading it. */
  private static final long ABANDONED_MILLIS = TimeUnit.HOURS.toMillis(1);

  private LibraryLoader() {}

  /** Returns where it was found. On failure, the message says what went wrong and what to do. */
  static String load() {
    try {
      System.loadLibrary(NAME);
      return "java.library.path";
    } catch (UnsatisfiedLinkError fromPath) {
      String platform = platform();
      String folder = Settings.get("tmpdir", System.getProperty("java.io.tmpdir"));
      try (InputStream library = LibraryLoader.class.getResourceAsStream(resource(platform))) {
        if (library == null) {
          throw failure("this jar has none for " + platform + ", only for: " + platformsInJar()
              + "; " + BUILD_FROM_SOURCE, fromPath, fromPath);
        }
        loadCopy(library, Paths.get(folder));
        return "the jar, through " + folder;
      } catch (IOException | IllegalArgumentException | SecurityException e) {
        throw failure("it could not be unpacked into " + folder + ": " + e + "; set"
            + " warpfold.tmpdir to a folder that has room and allows writing and executing",
            fromPath, e);
      } catch (UnsatisfiedLinkError e) {
        throw failure(e.getMessage() + "; " + advice(String.valueOf(e.getMessage())), fromPath, e);
      }
    } catch (IllegalCallerException denied) {
      throw new WarpfoldException("cannot load the warpfold native library: " + denied.getMessage()
          + "; start Java with --enable-native-access=ALL-UNNAMED, or =dev.warpfold for the module",
          denied);
    }
  }

  /** What to do about the system's refusal to map the library. */
  static String advice(String refusal) {
    if (refusal.contains("GLIBC_") || refusal.contains("ld-linux") || refusal.contains("musl")) {
      return "it was built for a C library that this system lacks (a release needs glibc 2.28 or"
          + " later); use a system that has it, or " + BUILD_FROM_SOURCE;
    }
    return "if the folder is mounted noexec, set warpfold.tmpdir to one that allows executing";
  }

  private static WarpfoldException failure(String why, Throwable fromPath, Throwable cause) {
    return new WarpfoldException("cannot load the warpfold native library: " + why
        + "\n  Nor did java.library.path have one to use: " + fromPath.getMessage(), cause);
  }

  private static void loadCopy(InputStream library, Path folder) throws IOException {
    // Before JDK 19, createDirectories refuses a link to a folder, as /tmp is on macOS.
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder);
    }
    File copy = createPrivateFile(folder);
    try {
      try (OutputStream out = Files.newOutputStream(copy.toPath())) {
        library.transferTo(out);
      }
      System.load(copy.getAbsolutePath());
    } finally {
      // A mapped library outlives its file. Windows refuses, and leaves it to a later sweep.
      copy.delete();
    }
    sweep(folder.toFile());
  }

  /**
   * A name of its own lets several JVMs and class loaders unpack at once. Files.createTempFile
   * would do, but seeding its generator takes longer than all the rest.
   */
  private static File createPrivateFile(Path folder) throws IOException {
    boolean isPosix = folder.getFileSystem().supportedFileAttributeViews().contains("posix");
    while (true) {
      String unique = Long.toHexString(System.nanoTime());
      Path file = folder.resolve(PREFIX + unique + "-" + System.mapLibraryName(NAME));
      try {
        return (isPosix
            ? Files.createFile(file,
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")))
            : Files.createFile(file)).toFile();
      } catch (FileAlreadyExistsException expected) {
        // Another loader read the same clock.
      }
    }
  }

  /** Deletes the copies that earlier JVMs could not, having been killed or run on Windows. */
  private static void sweep(File folder) {
    String suffix = System.mapLibraryName(NAME);
    String[] names = folder.list();
    for (String name : names == null ? new String[0] : names) {
      if (name.startsWith(PREFIX) && name.endsWith(suffix)) {
        File copy = new File(folder, name);
        if (System.currentTimeMillis() - copy.lastModified() > ABANDONED_MILLIS) {
          copy.delete();
        }
      }
    }
  }

  private static String platformsInJar() {
    StringJoiner found = new StringJoiner(", ").setEmptyValue("no released platform");
    for (String platform : RELEASED) {
      if (LibraryLoader.class.getResource(resource(platform)) != null) {
        found.add(platform);
      }
    }
    return found.toString();
  }

  private static String resource(String platform) {
    String file = platform.startsWith("windows") ? NAME + ".dll"
        : "lib" + NAME + (platform.startsWith("macos") ? ".dylib" : ".so");
    return "/dev/warpfold/native/" + platform + "/" + file;
  }

  static String platform() {
    return platform(System.getProperty("os.name"), System.getProperty("os.arch"));
  }

  static String platform(String osName, String osArch) {
    String os = osName.toLowerCase(Locale.ROOT).split(" ")[0];
    String arch = osArch.equals("amd64") ? "x86_64" : osArch.equals("arm64") ? "aarch64" : osArch;
    return (os.equals("mac") ? "macos" : os) + "-" + arch;
  }
}
