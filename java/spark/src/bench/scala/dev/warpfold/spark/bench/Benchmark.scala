package dev.warpfold.spark.bench

import java.nio.file.Files

/** Runs the same queries on each engine, and checks that the answers agree. */
object Benchmark {
  def main(args: Array[String]): Unit = {
    val options = new Options(args.toList)
    def start(name: String) = new Engine(name, args.toList, options)
    start("data").stop()
    val heats = if (options.takeTurns) Seq(options.engines) else options.engines.map(Seq(_))
    val results = heats.flatMap { names =>
      val engines = names.map(start)
      try options.cases.flatMap(best(engines, _, options))
      finally engines.foreach(_.stop())
    }.toMap
    val lines = ("case" +: options.engines.map(_ + "_ms")) +: options.cases.map { name =>
      name +: options.engines.map(engine => results((engine, name)).millis.toString)
    }
    val table = lines.map(_.mkString("", "\t", "\n")).mkString
    print(table)
    for (((engine, name), found) <- results; expected <- results.get(("spark", name))) {
      if (!expected.agrees(found)) sys.error(s"$name: $engine gave $found, and Spark $expected")
    }
    options.output.foreach(Files.writeString(_, table))
  }

  /** Every engine has as many runs as the others. */
  private def best(engines: Seq[Engine], name: String, options: Options) = {
    var runs = engines.map(_ => Vector.empty[Result])
    def hasTime = runs.exists(_.map(_.millis).sum < options.enoughMillis)
    while (runs.head.size < options.runs && hasTime) {
      runs = runs.zip(engines).map { case (earlier, engine) => earlier :+ engine.run(name) }
    }
    engines.map(engine => (engine.name, name)).zip(runs.map(_.minBy(_.millis)))
  }
}
