package dev.warpfold.spark

import java.util.{Collections, Map => JavaMap}

import org.apache.spark.{SPARK_VERSION, SparkContext}
import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext, SparkPlugin}
import org.apache.spark.sql.warpfold.Internals
import org.slf4j.LoggerFactory

/**
 * Runs aggregation, windows and rounding in warpfold: name this class in `spark.plugins`.
 *
 * Until it knows that the Spark is a tested one it uses only Java's library, so that it can warn
 * under any Spark and either Scala.
 */
final class WarpfoldPlugin extends SparkPlugin {
  override def driverPlugin(): DriverPlugin = new DriverPlugin {
    override def init(spark: SparkContext, plugin: PluginContext): JavaMap[String, String] = {
      if (WarpfoldPlugin.isTestedSpark) WarpfoldPlugin.addExtensions(spark)
      Collections.emptyMap()
    }
  }

  override def executorPlugin(): ExecutorPlugin = null
}

object WarpfoldPlugin {
  private val ExtensionsKey = "spark.sql.extensions"
  private val Extensions = "dev.warpfold.spark.plan.WarpfoldExtensions"

  /** Warns if it is not. */
  private[spark] def isTestedSpark: Boolean = {
    val found = warning(SPARK_VERSION, scala.util.Properties.versionString)
    if (found.isDefined) LoggerFactory.getLogger(classOf[WarpfoldPlugin]).warn(found.get)
    found.isEmpty
  }

  private[spark] def warning(spark: String, scala: String): Option[String] =
    if (spark.startsWith(Shims.SparkRelease + ".") && scala.contains(Shims.ScalaRelease + ".")) None
    else {
      Some(
        s"warpfold is off and every plan is Spark's own: this jar was tested with Spark " +
          s"${Shims.SparkRelease} on Scala ${Shims.ScalaRelease}, and this is Spark $spark on " +
          s"Scala $scala")
    }

  private def addExtensions(spark: SparkContext): Unit = {
    val conf = Internals.liveConf(spark)
    val others = conf.get(ExtensionsKey, "").split(',').map(_.trim).filter(_.nonEmpty)
    conf.set(ExtensionsKey, (others :+ Extensions).distinct.mkString(","))
  }
}
