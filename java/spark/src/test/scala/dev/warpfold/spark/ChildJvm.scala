package dev.warpfold.spark

import java.lang.management.ManagementFactory
import java.nio.file.Paths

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
}
