package dev.warpfold.spark

import org.apache.spark.SPARK_VERSION
import org.slf4j.LoggerFactory

import dev.warpfold.spark.shim.{Linkage, Shim}

/**
 * Whether the plugin works with this Spark. Until it knows that the Scala is its own it uses only
 * what both Scalas have, so that it can warn under either.
 */
object Compatibility {
  private[spark] val Extensions = "dev.warpfold.spark.plan.WarpfoldExtensions"

  @volatile private var isOff = false

  /** Warns, once, if it does not. */
  def holds: Boolean = isTested && !isOff

  /** Leaves each later plan alone. */
  def turnOff(reason: String): Unit = synchronized {
    if (!isOff) {
      val log = LoggerFactory.getLogger(classOf[WarpfoldPlugin])
      log.warn(s"warpfold is off and every plan is Spark's own: $reason")
    }
    isOff = true
  }

  def lacks(part: String): Unit = turnOff(s"this build of Spark $SPARK_VERSION lacks $part")

  private lazy val isTested: Boolean = {
    val objection = toVersions(SPARK_VERSION, scala.util.Properties.versionString)
    if (objection.isDefined) turnOff(objection.get) else checkLinkage()
    objection.isEmpty
  }

  private[spark] def toVersions(spark: String, scala: String): Option[String] =
    if (spark.matches(Build.SparkPattern) && scala.contains(Build.ScalaRelease + ".")) None
    else {
      Some(
        s"this jar was tested with Spark ${Build.SparkReleases} on Scala ${Build.ScalaRelease}, " +
          s"and this is Spark $spark on Scala $scala")
    }

  private def checkLinkage(): Unit =
    try
      new Linkage(getClass.getClassLoader)
        .missing(Extensions, Shim.className)
        .take(1)
        .foreach(lacks)
    catch { case error: LinkageError => lacks(error.toString) }
}
