package dev.warpfold.spark

import org.apache.spark.sql.internal.SQLConf

/** The plugin's settings, which a session may change. Any other name belongs to the library. */
final class Settings(conf: SQLConf) {
  import Settings._

  def isEnabled: Boolean = flag("enabled", default = true)

  /** The setting that turns off a kind of operator, if it does. */
  def switchedOff(operator: String): Option[String] =
    Some(s"$operator.enabled").filterNot(flag(_, default = true)).map(Prefix + _)

  /** Whether to replace even the operators that Spark is likely to run sooner. */
  def isForced: Boolean = flag("force", default = false)

  def batchRows: Int = read("batchRows", DefaultBatchRows, s"a number from 1 to $MostBatchRows") {
    case digits if digits.matches("0*[1-9][0-9]{0,8}") && digits.toInt <= MostBatchRows =>
      digits.toInt
  }

  private def flag(name: String, default: Boolean): Boolean = read(name, default, "true or false") {
    case text if text.equalsIgnoreCase("true") => true
    case text if text.equalsIgnoreCase("false") => false
  }

  private def read[T](name: String, default: T, allowed: String)(
      parse: PartialFunction[String, T]): T = {
    def refuse(text: String) =
      throw new IllegalArgumentException(s"$Prefix$name is '$text'; it must be $allowed")
    parse.applyOrElse(conf.getConfString(Prefix + name, default.toString).trim, refuse)
  }
}

object Settings {
  val Prefix = "spark.warpfold."
  private val DefaultBatchRows = 1 << 20
  private val MostBatchRows = 1 << 25

  def isOfPlugin(name: String): Boolean =
    name.endsWith("enabled") || name == "force" || name == "batchRows"
}
