package dev.warpfold.spark

import java.io.File
import java.nio.file.Path

import org.apache.spark.sql.SparkSession
import org.junit.jupiter.api.Assertions.assertEquals

import dev.warpfold.spark.SparkSuite._

/** Jobs that the shared session cannot run. Each is a method, and gets a JVM of its own. */
abstract class OwnSession {
  protected def settings: Map[String, String] = Map.empty

  /** The folder comes first on the class path. Returns what was printed. */
  def run(job: String, folder: Path, cores: Int, options: String*): String = {
    val classPath = s"$folder${File.pathSeparator}${sys.props("java.class.path")}"
    val main = getClass.getName.stripSuffix("$")
    val all = "-Xmx2g" +: "-XX:TieredStopAtLevel=1" +: options
    ChildJvm.runIn(folder, ChildJvm(all, classPath, main, Seq(job, cores.toString)))
  }

  def main(args: Array[String]): Unit = {
    val builder = localSession(args(1).toInt).config("spark.sql.shuffle.partitions", "4")
    settings.foreach { case (key, value) => builder.config(key, value) }
    val spark = builder.getOrCreate()
    try getClass.getMethod(args(0), classOf[SparkSession]).invoke(this, spark)
    finally spark.stop()
  }
}

object OwnSession {

  /** Runs a digest of the query's rows with the plugin on or off. */
  def digest(spark: SparkSession, query: String, isEnabled: Boolean): Run = {
    spark.conf.set("spark.warpfold.enabled", isEnabled)
    new Run(spark.sql(s"SELECT count(*), bit_xor(xxhash64(*)) FROM ($query)"))
  }

  def compare(spark: SparkSession)(query: String): Run = {
    val (plain, ours) = (digest(spark, query, false), digest(spark, query, true))
    assertEquals(plain.outcome.get, ours.outcome.get, query)
    ours
  }
}
