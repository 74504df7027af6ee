package dev.warpfold.gradle;

import java.nio.file.Path;
import java.util.List;
import org.gradle.process.ExecOperations;

/** A tool that the build installs once into the user's cache, with pip or else micromamba. */
record PinnedTool(String version, Source pypi, Source condaForge) {
  /** A package, and the path of the wanted file inside its installation. */
  record Source(String name, String file) {}

  /** Returns the wanted file, after installing it unless an earlier build did. */
  Path install(ExecOperations exec) {
    return Installer.once(exec, condaForge.name + "-" + version, installer -> installer
        .pip(List.of(pypi.name + "==" + version))
        .map(folder -> folder.resolve(pypi.file))
        .or(() -> installer
            .conda(List.of(condaForge.name + "=" + version))
            .map(folder -> folder.resolve(condaForge.file))));
  }
}
