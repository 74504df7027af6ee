package dev.warpfold.spark.bench

import java.io.File
import java.lang.ProcessBuilder.Redirect
import java.nio.file.{Files, Paths}

import scala.io.Source

import dev.warpfold.spark.ChildJvm

/** Runs the same queries on each engine, in a JVM of its own, and checks that the answers agree. */
object Benchmark {
  final private case class Result(millis: Long, rows: Long, checksum: Double) {
    def agrees(other: Result): Boolean =
      rows == other.rows && Math.abs(checksum - other.checksum) <= 1e-9 * Math.abs(checksum)
  }

  def main(args: Array[String]): Unit = {
    val options = new Options(args.toList)
    work("data", args.toList, options)
    val results = options.engines.map(engine => (engine, work(engine, args.toList, options))).toMap
    val lines = ("case" +: options.engines.map(_ + "_ms")) +: options.cases.map { name =>
      name +: options.engines.map(results(_)(name).millis.toString)
    }
    val table = lines.map(_.mkString("", "\t", "\n")).mkString
    print(table)
    for (plain <- results.get("spark"); engine <- options.engines; name <- options.cases) {
      val (expected, found) = (plain(name), results(engine)(name))
      if (!expected.agrees(found)) sys.error(s"$name: $engine gave $found, and Spark $expected")
    }
    options.output.foreach(Files.writeString(_, table))
  }

  private def work(engine: String, args: Seq[String], options: Options): Map[String, Result] = {
    val classPath = if (engine == "comet") cometClassPath(options) else sys.props("java.class.path")
    val main = Worker.getClass.getName.stripSuffix("$")
    val heap = Seq(s"-Xms${options.heap}", s"-Xmx${options.heap}", "-XX:+AlwaysPreTouch")
    val process =
      ChildJvm(heap, classPath, main, engine +: args).redirectError(Redirect.INHERIT).start()
    val lines = Source.fromInputStream(process.getInputStream).getLines().map(_.split('\t'))
    val results = lines.collect { case Array(Worker.Mark, name, millis, rows, checksum) =>
      System.err.println(s"$engine $name: $millis ms")
      (name, Result(millis.toLong, rows.toLong, checksum.toDouble))
    }.toMap
    if (process.waitFor() != 0) sys.error(s"the run of $engine failed")
    results
  }

  /** Comet has a Spark of its own, so only this program's classes go with it. */
  private def cometClassPath(options: Options): String = {
    require(options.cometClassPath.nonEmpty, "comet needs --comet-classpath")
    val own = Paths.get(getClass.getProtectionDomain.getCodeSource.getLocation.toURI)
    own.toString + File.pathSeparator + options.cometClassPath
  }
}
