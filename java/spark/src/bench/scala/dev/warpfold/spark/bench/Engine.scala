package dev.warpfold.spark.bench

import java.io.{File, PrintStream}
import java.lang.ProcessBuilder.Redirect
import java.nio.file.Paths

import scala.io.Source

import dev.warpfold.spark.ChildJvm

final private case class Result(millis: Long, rows: Long, checksum: Double) {
  def agrees(other: Result): Boolean =
    rows == other.rows && Math.abs(checksum - other.checksum) <= 1e-9 * Math.abs(checksum)
}

/** A [[Worker]] in a JVM of its own. It has warmed up by the time that this is made. */
final private class Engine(val name: String, args: Seq[String], options: Options) {
  private val process = {
    val classPath = options.classPathOf(name).fold(sys.props("java.class.path"))(withThisProgram)
    val main = Worker.getClass.getName.stripSuffix("$")
    val heap = Seq(s"-Xms${options.heap}", s"-Xmx${options.heap}", "-XX:+AlwaysPreTouch")
    ChildJvm(heap, classPath, main, name +: args).redirectError(Redirect.INHERIT).start()
  }
  private val requests = new PrintStream(process.getOutputStream, true)
  private val lines = Source.fromInputStream(process.getInputStream).getLines()
  reply()

  def run(caseName: String): Result = {
    requests.println(caseName)
    val fields = reply()
    System.err.println(
      s"$name $caseName: ${fields(1)} ms, ${fields(2)} rows, checksum ${fields(3)}")
    Result(fields(1).toLong, fields(2).toLong, fields(3).toDouble)
  }

  def stop(): Unit = {
    requests.close()
    if (process.waitFor() != 0) failed()
  }

  private def reply() = lines.map(_.split('\t')).find(_.head == Worker.Mark).getOrElse(failed())

  private def failed() = sys.error(s"the run of $name failed")

  private def withThisProgram(peer: String): String = {
    require(peer.nonEmpty, s"$name needs --$name-classpath")
    val own = Paths.get(getClass.getProtectionDomain.getCodeSource.getLocation.toURI)
    own.toString + File.pathSeparator + peer
  }
}
