package dev.warpfold.spark

import java.util.{Collections, Map => JavaMap}

import org.apache.spark.SparkContext
import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext, SparkPlugin}
import org.apache.spark.sql.warpfold.Internals

/** Runs aggregation, windows and rounding in warpfold: name this class in `spark.plugins`. */
final class WarpfoldPlugin extends SparkPlugin {
  override def driverPlugin(): DriverPlugin = new DriverPlugin {
    override def init(spark: SparkContext, plugin: PluginContext): JavaMap[String, String] = {
      if (Compatibility.holds) WarpfoldPlugin.addExtensions(spark)
      Collections.emptyMap()
    }
  }

  override def executorPlugin(): ExecutorPlugin = null
}

private object WarpfoldPlugin {
  private val ExtensionsKey = "spark.sql.extensions"

  private def addExtensions(spark: SparkContext): Unit = {
    val conf = Internals.liveConf(spark)
    val others = conf.get(ExtensionsKey, "").split(',').map(_.trim).filter(_.nonEmpty)
    conf.set(ExtensionsKey, (others :+ Compatibility.Extensions).distinct.mkString(","))
  }
}
