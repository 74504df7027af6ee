package dev.warpfold.spark

/** What this jar is for. */
private[spark] object Build {
  final val ScalaRelease = "2.12"
  final val SparkReleases = "3.5"
  final val SparkPattern = "3\\.5\\..*"
}
