package dev.warpfold.spark

import java.io.File
import java.nio.file.{Files, Path, Paths}

/** Submits a job as a user would, to a Spark whose own jars do not include the plugin. */
object Submit {

  /** Returns what it printed. */
  def apply(home: Path, master: String, main: String, settings: Seq[String]): String = {
    val (plugin, job) = (jarOf(classOf[WarpfoldPlugin]), jarOf(getClass))
    val jars = Files.createDirectory(home.resolve("jars"))
    sys
      .props("java.class.path")
      .split(File.pathSeparator)
      .map(Paths.get(_).toAbsolutePath)
      .foreach { jar =>
        if (jar != plugin && jar != job)
          Files.createSymbolicLink(jars.resolve(jar.getFileName), jar)
      }
    Files.createFile(home.resolve("RELEASE"))
    val all =
      Seq(s"spark.plugins=${classOf[WarpfoldPlugin].getName}", "spark.ui.enabled=false") ++ settings
    val args = Seq("--master", master, "--jars", plugin.toString) ++
      all.flatMap(Seq("--conf", _)) ++ Seq("--class", main, job.toString)
    val submit = ChildJvm(
      Seq("-XX:TieredStopAtLevel=1"),
      s"$jars/*",
      "org.apache.spark.deploy.SparkSubmit",
      args)
    submit.environment.put("SPARK_HOME", home.toString)
    submit.environment.put("SPARK_SCALA_VERSION", Build.ScalaRelease)
    submit.environment.put("SPARK_LOCAL_IP", "127.0.0.1")
    ChildJvm.runIn(home, submit)
  }

  private def jarOf(member: Class[_]) =
    Paths.get(member.getProtectionDomain.getCodeSource.getLocation.toURI)
}
