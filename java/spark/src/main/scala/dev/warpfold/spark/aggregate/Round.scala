package dev.warpfold.spark.aggregate

import org.apache.spark.sql.warpfold.Internals

import dev.warpfold.{GroupByOptions, OutOfMemoryException, StreamingGroupBy, Table}
import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch, HostColumn}
import dev.warpfold.spark.exec.Input
import dev.warpfold.spark.runtime._

/** One grouping in the backend, of as many of a task's batches as it does well to take. */
final private[aggregate] class Round(steps: StageSteps, task: OperatorTask) {
  import Round._

  private val memory = task.memory
  private val scope = task.scope.own(new Scope)
  private val stream = scope.own(
    new StreamingGroupBy(Options, Library.spillOptions(), steps.keyIndices, steps.aggregations: _*))
  scope.own(Shortage.endWaitOnKill(task.context, stream))
  private lazy val sizes = new GroupSizes(steps)
  private val mostCollected = Math.min(MostCollected, Container.batchBytes.toLong)
  private var batchBytes = 0L
  private var workBytes = 0L
  private var spilledBytes = 0L
  private var rowsTaken = 0L
  private var groupsGiven = 0L

  def take(input: Input): Ending = {
    memory.relieve = () => {
      stream.setMemoryBudget(0)
      stream.getBytesHeld <= LeastBudget
    }
    var ending = Option.empty[Ending]
    while (ending.isEmpty && input.hasNext) {
      ending = input.next() match {
        case batch: HostBatch => task.timed(offer(batch, input))
        case batch =>
          task.timed(batch.inBackend.map(offer(_, input)).getOrElse {
            input.putBack(batch.onHost(task.batchRows))
            None
          })
      }
    }
    memory.relieve = () => false
    ending.getOrElse(Done)
  }

  /** Adds the batch, or puts it back. */
  private def offer(batch: HostBatch, input: Input): Option[Ending] = {
    def divide() = {
      val half = batch.rows / 2
      input.putBack(Iterator(batch.slice(0, half), batch.slice(half, batch.rows - half)))
      None
    }
    def refuse() = {
      input.putBack(Iterator.single(batch))
      Some(TooLarge)
    }
    val state = steps.stateOf(batch)
    val bytes = Math.max(batch.size, state.filter(_.layout.width == 0).map(_.size).sum)
    val isDivisible = batch.rows > 1 && bytes >= LeastDivided
    // Spilling a wide row takes room too, which tasks that start later must not leave it without.
    val share = if (bytes >= LeastDivided * batch.rows) memory.assuredShare else memory.shareOfLimit
    if (memory.assuredShare < LeastShare || hasLargeRow(state)) refuse()
    else if (isDivisible && BatchShare * bytes > share) divide()
    else if (mayOutgrowShare(batch)) refuse()
    else {
      val columns = steps.toBackend(batch)
      Scope(brief => upload(columns, isDivisible).map(table => add(brief.own(table), columns.size)))
        .getOrElse(divide())
    }
  }

  /** One that may have to be divided or refused goes by way of the heap. */
  private def offer(batch: BackendBatch, input: Input): Option[Ending] = Scope { brief =>
    val bytes = steps.bytesOf(batch)
    val fits = memory.assuredShare >= LeastShare && !isTooLarge(bytes)
    val table =
      try if (fits) Some(brief.own(steps.toBackend(batch))) else None
      catch { case _: OutOfMemoryException => None }
    if (table.isEmpty) input.putBack(batch.onHost(task.batchRows)) else brief.own(batch)
    table.flatMap { columns =>
      val before = stream.getGroupsHeld
      val ending = add(columns, bytes)
      if (LeastReduction * (stream.getGroupsHeld - before) > batch.rows) {
        input.joinedBytes = Math.min(memory.assuredShare / (2 * GroupShare), MostJoined)
        if (isJudged(batch.rows.toLong)) input.joinedRows = LeastReduction * task.batchRows
      }
      ending
    }
  }

  private def isTooLarge(groupBytes: Long) = GroupShare * groupBytes > memory.assuredShare

  private def hasLargeRow(state: Seq[HostColumn]) =
    isTooLarge(state.map(_.size).sum) && isTooLarge(state.map(_.widest).sum)

  /** One group cannot be spilled in parts. A partial stage sends its groups on while small. */
  private def mayOutgrowShare(batch: HostBatch): Boolean =
    !steps.stage.isPartial && !steps.canPassOn && {
      sizes.add(batch)
      val all = stream.getBytesHeld + spilled + batch.size
      isTooLarge(Math.min(sizes.largest, all))
    }

  /** Nothing if the batch should be halved first. */
  private def upload(columns: HostBatch, isDivisible: Boolean): Option[Table] =
    try Some(columns.upload())
    catch {
      case _: OutOfMemoryException =>
        stream.setMemoryBudget(LeastBudget)
        if (isDivisible) None else Some(Shortage.retry(columns.upload()))
    }

  private def add(table: Table, bytes: Long): Option[Ending] = {
    val rows = table.getRowCount
    batchBytes = Math.max(batchBytes, bytes)
    val stateBytes = StateBytes * rows * steps.aggregations.size
    workBytes = Seq(workBytes, BatchShare * batchBytes, stateBytes).max
    // A batch's groups may be wider than its rows, so if there is room they are judged once made.
    val wanted = budgetWanted
    val granted = memory.reserve(batchBytes, wanted)
    val mayHoldAll = granted >= wanted || steps.stage.isPartial
    stream.setMemoryBudget(if (mayHoldAll) Long.MaxValue else Math.max(granted, LeastBudget))
    val (groupsBefore, spilledBefore) = (stream.getGroupsHeld, spilled)
    stream.add(table)
    rowsTaken += rows
    val newGroups = stream.getGroupsHeld - groupsBefore
    val budget = Math.max(memory.reserve(batchBytes, budgetWanted), LeastBudget)
    val fits = spilled == spilledBefore && budget >= stream.getMemoryBudgetNeeded
    if (!steps.stage.isPartial) stream.setMemoryBudget(budget)
    val hasEnough =
      if (!steps.canPassOn) stream.getBytesHeld >= mostCollected
      else isJudged(rows) && wouldKeepMost(newGroups, rows)
    if (steps.stage.isPartial && (!fits || hasEnough)) Some(Done) else None
  }

  private def isJudged(rows: Long) = rows >= Math.min(task.batchRows, LeastJudged)

  private def keepsMost(groups: Long, rows: Long) =
    steps.stage.keys.nonEmpty && groups > MostKept * rows

  /**
   * Whether a full batch would, going by these rows. Among fewer rows fewer keys meet again, so this
   * compares their groups with those of as many even draws from just enough keys.
   */
  private def wouldKeepMost(groups: Long, rows: Long) = {
    val keys = KeysForMostKept * task.batchRows
    keepsMost(groups, rows) && groups > -keys * Math.expm1(-rows / keys)
  }

  /** Once drained, whether a partial stage would do better to pass its rows on. */
  def wasNotWorthIt: Boolean = steps.canPassOn && keepsMost(groupsGiven, rowsTaken)

  private def budgetWanted = stream.getMemoryBudgetNeeded + workBytes + LeastBudget

  private def spilled = stream.getBytesSpilledToHost + stream.getBytesSpilledToDisk

  /**
   * Spark cannot take this memory back while the result is read, so it keeps little.
   *
   * @param finishes
   *   as in [[StageSteps.fromBackend]]
   */
  def drain(finishes: Boolean): Iterator[Batch] = {
    val results = if (rowsTaken == 0) Iterator.empty else tables().flatMap(read(_, finishes))
    results ++ {
      countSpill()
      task.scope.release(scope)
      memory.reserve(0, 0)
      Nil
    }
  }

  private def tables(): Iterator[Table] = {
    val (held, hasSpilled) = (stream.getBytesHeld, spilled > 0)
    val batches = stream.finishInBatches()
    val kept = if (hasSpilled) Math.min(memory.getUsed / 2, MostDraining) else held
    val budget = memory.reserve(batchBytes, Math.max(kept, if (memory.isOnGpu) MostDraining else 0))
    stream.setMemoryBudget(Math.max(budget, LeastBudget))
    Iterator.continually(batches).takeWhile(_.hasNext).map(_.next())
  }

  private def read(groups: Table, finishes: Boolean): Iterator[Batch] = {
    val refined = Scope { brief =>
      brief.own(groups)
      Shortage.retry(steps.refine(groups))
    }
    countSpill()
    groupsGiven += refined.getRowCount
    steps.fromBackend(refined, task, finishes)
  }

  private def countSpill(): Unit = {
    task.count("spillSize", spilled - spilledBytes)
    Internals.countSpill(task.context, spilled - spilledBytes)
    spilledBytes = spilled
  }
}

private[aggregate] object Round {
  sealed trait Ending

  /** The input has ended, or a partial stage does better to send its groups on. */
  case object Done extends Ending

  /** The next row, or a group with it, might not fit the task's share of the memory. */
  case object TooLarge extends Ending

  private val Options = GroupByOptions.builder().withAnyOrder(true).build()

  /** Grouping a batch takes its copy in the backend, and up to three times as much scratch. */
  private val BatchShare = 4

  /** Merging a group takes its parts, their copy, the result, and scratch to count or sort it. */
  private val GroupShare = 8

  /** If a batch smaller than this does not fit, other tasks have the memory. */
  private val LeastDivided = 64L << 10

  /** If every row is a group, each aggregation takes at least this much for it. */
  private val StateBytes = 8L

  /** Even if Spark grants nothing, less than this would only make tiny spills. */
  private val LeastBudget = 1L << 20
  private val LeastShare = 2 * LeastBudget
  private val MostDraining = 256L << 20

  /** A partial stage that keeps more than this share of a batch's rows is not worth its time. */
  private val MostKept = 0.8

  /** Even draws from this many times as many keys as rows keep that share. */
  private val KeysForMostKept = 2.15
  private val LeastJudged = 1 << 17

  /** If a batch has fewer rows than this for each group, larger batches are grouped sooner. */
  private val LeastReduction = 4
  private val MostJoined = 128L << 20

  /** Collected values never shrink, so a partial stage sends on this many bytes of them. */
  private val MostCollected = 8L << 20
}
