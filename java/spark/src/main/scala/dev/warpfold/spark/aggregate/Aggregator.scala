package dev.warpfold.spark.aggregate

import org.apache.spark.sql.warpfold.Internals

import dev.warpfold.{GroupByOptions, OutOfMemoryException, StreamingGroupBy, Table}
import dev.warpfold.spark.data.HostBatch
import dev.warpfold.spark.runtime.{Library, OperatorTask, Scope, Shortage}

/** Aggregates one task's batches. */
final private[aggregate] class Aggregator(steps: StageSteps, task: OperatorTask) {
  import Aggregator._

  private var hasRows = false
  private var isPassingOn = false

  def run(batches: Iterator[HostBatch]): Iterator[HostBatch] = {
    val groups = Iterator.continually(batches).takeWhile(_.hasNext).flatMap { _ =>
      hasRows = true
      if (isPassingOn) batches.map(passOn) else new Round().run(batches)
    }
    groups ++ (if (hasRows || steps.stage.keys.nonEmpty) Nil else Seq(steps.ofNoRows))
  }

  private def passOn(batch: HostBatch): HostBatch = {
    task.memory.reserve(2 * batch.size, 0)
    task.count("passedRows", batch.rows.toLong)
    task.timed(steps.passingOn(batch))
  }

  /** One grouping: of all the batches, unless a partial stage does better to end it early. */
  final private class Round {
    private val memory = task.memory
    private val scope = task.scope.own(new Scope)
    private val stream = scope.own(
      new StreamingGroupBy(
        Options,
        Library.spillOptions(),
        steps.keyIndices,
        steps.aggregations: _*))
    private var batchBytes = 0L
    private var workBytes = 0L
    private var spilledBytes = 0L

    def run(batches: Iterator[HostBatch]): Iterator[HostBatch] = {
      memory.relieve = () => {
        stream.setMemoryBudget(0)
        stream.getBytesHeld <= LeastBudget
      }
      var goesOn = true
      while (goesOn && batches.hasNext) {
        val batch = batches.next()
        goesOn = task.timed(add(batch))
      }
      memory.relieve = () => false
      task.timedEach(task.timed(drain()))
    }

    /** Says whether to add more. */
    private def add(batch: HostBatch): Boolean = {
      val columns = steps.toBackend(batch)
      batchBytes = Math.max(batchBytes, columns.size)
      val stateBytes = StateBytes * batch.rows * steps.aggregations.size
      workBytes = Seq(workBytes, BatchShare * batchBytes, stateBytes).max
      // A batch's groups may be wider than its rows, so if there is room they are judged once made.
      val wanted = budgetWanted
      val granted = memory.reserve(batchBytes, wanted)
      stream.setMemoryBudget(
        if (granted >= wanted) Long.MaxValue else Math.max(granted, LeastBudget))
      val groupsBefore = stream.getGroupsHeld
      val spilledBefore = spilled
      group(columns)
      val newGroups = stream.getGroupsHeld - groupsBefore
      val budget = Math.max(memory.reserve(batchBytes, budgetWanted), LeastBudget)
      val fits = spilled == spilledBefore && budget >= stream.getMemoryBudgetNeeded
      if (!steps.stage.isPartial) {
        stream.setMemoryBudget(budget)
        true
      } else if (!steps.canPassOn) fits && stream.getBytesHeld < MostCollected
      else {
        val isLarge = batch.rows >= Math.min(task.batchRows, LeastJudged)
        isPassingOn = isLarge && steps.stage.keys.nonEmpty && newGroups > MostKept * batch.rows
        fits && !isPassingOn
      }
    }

    /** The stream divides a batch that it cannot group, but only one that could be uploaded. */
    private def group(columns: HostBatch): Unit = Scope { scope =>
      upload(columns).fold(columns.halves.foreach(group))(table => stream.add(scope.own(table)))
    }

    /** Nothing if the batch should be halved first. */
    private def upload(columns: HostBatch): Option[Table] = {
      val isDivisible = columns.rows > 1 && columns.size >= LeastDivided
      if (isDivisible && BatchShare * columns.size > memory.shareOfLimit) None
      else {
        try Some(columns.upload())
        catch {
          case _: OutOfMemoryException =>
            stream.setMemoryBudget(LeastBudget)
            if (isDivisible) None else Some(Shortage.outlast(columns.upload()))
        }
      }
    }

    private def budgetWanted = stream.getMemoryBudgetNeeded + workBytes + LeastBudget

    private def spilled = stream.getBytesSpilledToHost + stream.getBytesSpilledToDisk

    /** Spark cannot take this memory back while the result is read, so it keeps little. */
    private def drain(): Iterator[HostBatch] = {
      val (held, hasSpilled) = (stream.getBytesHeld, spilled > 0)
      val tables = stream.finishInBatches()
      val kept = if (hasSpilled) Math.min(memory.getUsed / 2, MostDraining) else held
      val budget =
        memory.reserve(batchBytes, Math.max(kept, if (memory.isOnGpu) MostDraining else 0))
      stream.setMemoryBudget(Math.max(budget, LeastBudget))
      val results = Iterator.continually(tables).takeWhile(_.hasNext).flatMap(t => read(t.next()))
      results ++ {
        countSpill()
        task.scope.release(scope)
        memory.reserve(0, 0)
        Nil
      }
    }

    private def read(groups: Table): Iterator[HostBatch] = {
      val refined = scope.own(Scope { brief =>
        brief.own(groups)
        Shortage.outlast(steps.refine(groups))
      })
      countSpill()
      steps.fromBackend(refined, task.batchRows) ++ {
        scope.release(refined)
        Nil
      }
    }

    private def countSpill(): Unit = {
      task.count("spillSize", spilled - spilledBytes)
      Internals.countSpill(task.context, spilled - spilledBytes)
      spilledBytes = spilled
    }
  }
}

private object Aggregator {
  private val Options = GroupByOptions.builder().withAnyOrder(true).build()

  /** Grouping a batch takes its copy in the backend, and up to three times as much scratch. */
  private val BatchShare = 4

  /** If a batch smaller than this does not fit, other tasks have the memory. */
  private val LeastDivided = 64L << 10

  /** If every row is a group, each aggregation takes at least this much for it. */
  private val StateBytes = 8L

  /** Even if Spark grants nothing, less than this would only make tiny spills. */
  private val LeastBudget = 1L << 20
  private val MostDraining = 256L << 20

  /** A partial stage that keeps more than this share of a batch's rows is not worth its time. */
  private val MostKept = 0.8
  private val LeastJudged = 1 << 17

  /** Collected values never shrink, so a partial stage sends on this many bytes of them. */
  private val MostCollected = 8L << 20
}
