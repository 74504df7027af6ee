package dev.warpfold.spark.bench

import java.nio.file.Files

/** Runs the same queries on each engine, and checks that the answers are the first one's. */
object Benchmark {
  def main(args: Array[String]): Unit = {
    val options = new Options(args.toList)
    def start(name: String) = new Engine(name, args.toList, options)
    if (options.files.isEmpty) start("data").stop()
    val heats = if (options.takeTurns) Seq(options.engines) else options.engines.map(Seq(_))
    val runs = Seq.fill(options.forks)(heats).flatten.flatMap { names =>
      val engines = names.map(start)
      try options.cases.flatMap(repeat(engines, _, options))
      finally engines.foreach(_.stop())
    }
    val all = runs.groupBy(_._1).map { case (key, own) => (key, own.map(_._2)) }
    val results = all.map { case (key, own) => (key, own.minBy(_.millis)) }
    val names = options.engines.map(_ + "_ms") ++ options.engines.map(_ + "_first_ms")
    val lines = ("case" +: names) +: options.cases.map { name =>
      val keys = options.engines.map((_, name))
      name +: (keys.map(results) ++ keys.map(all(_).head)).map(_.millis.toString)
    }
    val table = lines.map(_.mkString("", "\t", "\n")).mkString
    print(table)
    for (((engine, name), found) <- runs; expected <- results.get((options.engines.head, name))) {
      if (!expected.agrees(found)) sys.error(s"$name: $engine gave $found in place of $expected")
    }
    options.output.foreach(Files.writeString(_, table))
  }

  /** Every engine has as many runs as the others. */
  private def repeat(engines: Seq[Engine], name: String, options: Options) = {
    var runs = engines.map(_ => Vector.empty[Result])
    def hasTime = runs.exists(_.map(_.millis).sum < options.enoughMillis)
    while (runs.head.size < options.runs && hasTime) {
      runs = runs.zip(engines).map { case (earlier, engine) => earlier :+ engine.run(name) }
    }
    engines.zip(runs).flatMap { case (engine, own) => own.map(((engine.name, name), _)) }
  }
}
