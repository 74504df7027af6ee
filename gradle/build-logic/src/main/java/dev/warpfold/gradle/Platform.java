package dev.warpfold.gradle;

import java.util.Locale;

/** The machine that runs the build. */
public final class Platform {
  private Platform() {}

  /** Returns the name of this machine's folder in the jar, such as {@code linux-x86_64}. */
  public static String name() {
    String arch = System.getProperty("os.arch");
    return os() + "-" + (arch.equals("amd64") ? "x86_64" : arch);
  }

  /** Returns {@code linux}, {@code macos} or {@code windows}. */
  public static String os() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    return os.equals("mac") ? "macos" : os;
  }
}
