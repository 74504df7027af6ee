package dev.warpfold.spark.join

import org.apache.spark.{OneToOneDependency, Partition, TaskContext}
import org.apache.spark.rdd.RDD

import dev.warpfold.spark.data.Batch

/** As Spark's `zipPartitions`, but a task may read either side more than once, or never. */
final private[join] class PairedRDD(
    sides: List[RDD[Batch]],
    join: Seq[() => Iterator[Batch]] => Iterator[Batch])
    extends RDD[Batch](sides.head.sparkContext, sides.map(new OneToOneDependency(_))) {

  override protected def getPartitions: Array[Partition] = {
    val counts = sides.map(_.partitions.length)
    require(
      counts.distinct.size == 1,
      s"the sides of a join have ${counts.mkString(" and ")} partitions")
    Array.tabulate(counts.head)(at => new PairedRDD.Pair(at, sides.map(_.partitions(at))))
  }

  override def compute(partition: Partition, context: TaskContext): Iterator[Batch] =
    join(sides.zip(partition.asInstanceOf[PairedRDD.Pair].parts).map { case (side, part) =>
      () => side.iterator(part, context)
    })
}

private object PairedRDD {
  final private class Pair(override val index: Int, val parts: List[Partition]) extends Partition
}
