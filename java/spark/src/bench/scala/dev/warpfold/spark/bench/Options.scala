package dev.warpfold.spark.bench

import java.nio.file.{Path, Paths}

/** The benchmark's command line. */
final class Options(args: Seq[String]) {
  private val Defaults = Map(
    "--rows" -> "50000000",
    "--cases" -> "standard",
    "--engines" -> "spark,comet,cpu",
    "--runs" -> "3",
    "--seconds" -> "10",
    "--forks" -> "1",
    "--order" -> "apart",
    "--heap" -> "8g",
    "--data" -> "build/spark-bench",
    "--files" -> "",
    "--partitions" -> "200",
    "--output" -> "",
    "--comet-classpath" -> "",
    "--rapids-classpath" -> ""
  )

  private val values = Defaults ++ args.grouped(2).map { pair =>
    require(
      pair.size == 2 && Defaults.contains(pair.head),
      s"cannot read '${pair.mkString(" ")}'; the options and their defaults are " +
        Defaults.map { case (name, value) => s"$name '$value'" }.mkString(", ")
    )
    (pair.head, pair.last)
  }

  val rows: Long = values("--rows").toLong
  val runs: Int = values("--runs").toInt

  /** An engine's JVM does not run a case again once it has spent this long on it. */
  val enoughMillis: Long = values("--seconds").toLong * 1000

  /** How many JVMs each engine gets, one after another, since each compiles in its own way. */
  val forks: Int = values("--forks").toInt
  val heap: String = values("--heap")
  val data: Path = Paths.get(values("--data"))
  val output: Option[Path] = path("--output")
  val partitions: Int = values("--partitions").toInt

  /** A folder of tables to read in place of those that it would write, with small ones in `warm`. */
  val files: Option[Path] = path("--files")

  /** A peer runs on a Spark of its own. */
  def classPathOf(engine: String): Option[String] = values.get(s"--$engine-classpath")

  val engines: Seq[String] = among("--engines", Options.Engines)

  /** Taking turns evens out a machine whose speed drifts, but needs room for every heap. */
  val takeTurns: Boolean = among("--order", Seq("apart", "turns")) == Seq("turns")

  /** Each name is of a case or of a suite. */
  val cases: Seq[String] = {
    import Workloads._
    val suites =
      Map("standard" -> Standard, "tpch" -> AllTpch, "stages" -> Stages, "kinds" -> Kinds)
    val known = (suites.keys ++ suites.values.flatten).toList.distinct
    among("--cases", known).flatMap(name => suites.getOrElse(name, Seq(name))).distinct
  }

  require(files.nonEmpty || !cases.exists(Workloads.AllH2o.contains), "H2O's cases need --files")

  private def path(option: String) = Some(values(option)).filter(_.nonEmpty).map(Paths.get(_))

  private def among(option: String, known: Seq[String]) = {
    val names = values(option).split(',').toList
    require(names.forall(known.contains), s"$option takes some of ${known.mkString(",")}")
    names
  }
}

object Options {
  val Engines: Seq[String] = Seq("spark", "comet", "rapids", "cpu", "gpu")
}
