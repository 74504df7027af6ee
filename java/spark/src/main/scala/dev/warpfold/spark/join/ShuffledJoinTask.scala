package dev.warpfold.spark.join

import scala.util.control.NoStackTrace

import org.apache.spark.SparkThrowable

import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch}
import dev.warpfold.spark.exec.{Overflow, SparkOperator}
import dev.warpfold.spark.runtime.{OperatorTask, TaskMemory}

/**
 * Joins one partition of each side. Until it has given a row, Spark's own join can take over and
 * read both again. After that a probing row that the backend cannot take is set aside for Spark.
 *
 * @param inputs
 *   each call reads a side from its start
 * @param givesBuiltRows
 *   whether built rows are given by themselves. No probing row can then be joined apart
 */
final private[join] class ShuffledJoinTask(
    join: NativeJoin,
    inputs: Seq[() => Iterator[Batch]],
    leadingSide: Option[Int],
    givesBuiltRows: Boolean,
    inSpark: SparkOperator,
    task: OperatorTask) {
  private var setAside = Option.empty[Overflow]
  private var skipped = Option.empty[Int]
  private object TooWide extends Exception with NoStackTrace

  /** As in Spark, the other side is not computed if this one has no rows and so none can pass. */
  private var first = leadingSide.map(side => (side, inputs(side)()))

  def run(): Iterator[Batch] = if (first.forall(_._2.hasNext)) joined() else Iterator.empty

  private def read(side: Int): Iterator[Batch] =
    first.filter(_._1 == side).fold(inputs(side)()) { case (_, begun) =>
      first = None
      begun
    }

  private def joined(): Iterator[Batch] = {
    val sides = Seq(0, 1).map(side => (side, Iterator.single(side).flatMap(inBackend)))
    lazy val native = new JoinRun(join, Seq(0, 1).map(join.pushed), sides, task)
    val hasStarted = hasRoom && probesFit && {
      try { native.hasNext; true }
      catch {
        case error if error == TooWide || JoinRun.isOurFailure(error) || skipsSideOf(error) =>
          native.close()
          false
      }
    }
    if (!hasStarted) bySpark(onHeap(join.probedSide))
    else native ++ setAside.fold(Iterator[Batch]())(rows => bySpark(rows.read()))
  }

  /** Spark starts the other side only at a leading row that has a key, so it may never meet this. */
  private def skipsSideOf(error: Throwable) = {
    val isOfRow = error.isInstanceOf[SparkThrowable] && error.isInstanceOf[RuntimeException]
    val keyless = leadingSide.filter(side => isOfRow && !join.sides(side).hasKey(onHeap(side)))
    skipped = keyless.map(1 - _)
    skipped.nonEmpty
  }

  private def hasRoom =
    task.memory.makeRoom(ShuffledJoinTask.LeastRoom) >= ShuffledJoinTask.LeastRoom

  private def probesFit = !givesBuiltRows || join.sides(join.probedSide).hasFixedWidth ||
    staged(join.probedSide, read(join.probedSide)).forall {
      case batch: BackendBatch => batch.close(); true
      case _ => false
    }

  private def staged(side: Int, batches: Iterator[Batch], insists: Boolean = false) =
    join.sides(side).stage(batches, task, readsAhead = true, insists)

  private def inBackend(side: Int): Iterator[BackendBatch] =
    staged(side, task.taking(read(side)), givesBuiltRows && side == join.probedSide).flatMap {
      case batch: HostBatch =>
        if (side == join.builtSide || givesBuiltRows) throw TooWide
        setAside = setAside.orElse(Some(new Overflow(batch.columns.map(_.dataType))))
        setAside.foreach(_.add(batch))
        None
      case batch => batch.inBackend
    }

  private def onHeap(side: Int): Iterator[HostBatch] =
    if (skipped.contains(side)) Iterator.empty else read(side).flatMap(_.onHost(task.batchRows))

  private def bySpark(probing: Iterator[HostBatch]): Iterator[Batch] = {
    val both = Seq(onHeap(join.builtSide), task.handedBack(probing))
    inSpark.run((if (join.builtSide == 0) both else both.reverse): _*)
  }
}

private object ShuffledJoinTask {
  private val LeastRoom = 2 * TaskMemory.LeastRoom
}
