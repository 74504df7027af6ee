package dev.warpfold.spark.data

/** A counted loop that boxes nothing. Its body is a call, so the hottest loops are written out. */
object Loop {
  def apply(count: Int)(body: Int => Unit): Unit = {
    var i = 0
    while (i < count) {
      body(i)
      i += 1
    }
  }
}
