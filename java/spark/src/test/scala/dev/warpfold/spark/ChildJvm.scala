package dev.warpfold.spark

import java.lang.management.ManagementFactory
import java.nio.file.{Files, Path, Paths}
import java.util.concurrent.TimeUnit

/** Starts another JVM that Spark can run in. */
object ChildJvm {

  /** It has this one's access to the JDK's modules, and its `warpfold.*` properties. */
  def apply(
      options: Seq[String],
      classPath: String,
      main: String,
      args: Seq[String]): ProcessBuilder = {
    val java = Paths.get(sys.props("java.home"), "bin", "java").toString
    val inherited = ManagementFactory.getRuntimeMXBean.getInputArguments.toArray.map(_.toString)
    val kept =
      inherited.filter(option => option.startsWith("--add-") || option.startsWith("-Dwarpfold."))
    new ProcessBuilder((java +: kept.toList) ++ options ++ Seq("-cp", classPath, main) ++ args: _*)
  }

  /** Runs it in the folder and returns what it printed, which is also the message if it fails. */
  def runIn(folder: Path, jvm: ProcessBuilder): String = {
    val log = folder.resolve("log")
    val process =
      jvm.directory(folder.toFile).redirectErrorStream(true).redirectOutput(log.toFile).start()
    val hasPassed =
      try process.waitFor(10, TimeUnit.MINUTES) && process.exitValue == 0
      finally process.destroy()
    if (hasPassed) Files.readString(log) else throw new AssertionError(Files.readString(log))
  }
}
