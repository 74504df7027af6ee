package dev.warpfold.spark

/** What this jar is for. */
private[spark] object Build {
  final val ScalaRelease = "2.13"
  final val SparkReleases = "4.0 to 4.3"
  final val SparkPattern = "4\\.[0-3]\\..*"
}
