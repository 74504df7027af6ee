package dev.warpfold.spark.aggregate

import dev.warpfold.{GroupByOptions, StreamingGroupBy, Table}
import dev.warpfold.spark.data.{BackendBatch, Batch, HostBatch}
import dev.warpfold.spark.exec.Input
import dev.warpfold.spark.runtime._

/** One grouping in the backend, of as many of a task's batches as it does well to take. */
final private[aggregate] class Round(steps: StageSteps, task: OperatorTask) {
  import Round._

  private val memory = task.memory
  private val scope = task.scope.own(new Scope)
  private val stream = scope.own(memory.counting {
    new StreamingGroupBy(Options, steps.keyIndices, steps.aggregations: _*)
  })

  private lazy val sizes = new GroupSizes(steps)
  private val mostCollected = Math.min(MostCollected, Container.batchBytes.toLong)

  /** What the largest row or group so far may take to merge. */
  private var leastRoom = TaskMemory.LeastRoom

  /** What the last batch added to the groups. */
  private var grownBytes = 0L
  private var spilledBytes = 0L
  private var rowsTaken = 0L
  private var groupsGiven = 0L

  def take(input: Input): Ending = memory.spillingBy(() => spill()) {
    var ending = Option.empty[Ending]
    while (ending.isEmpty && input.hasNext) {
      ending = input.next() match {
        case batch: HostBatch => task.timed(memory.counting(offer(batch, input)))
        case batch =>
          task.timed(batch.inBackend.map(own => memory.counting(offer(own, input))).getOrElse {
            input.putBack(batch.onHost(task.batchRows))
            None
          })
      }
    }
    ending.getOrElse(Done)
  }

  private def spill(): Unit = Seq(0, Long.MaxValue).foreach(stream.setMemoryBudget)

  /** The bytes that are free, or that the stream can free, once it has asked for a batch's. */
  private def roomFor(rows: Int, bytes: Long): Long = {
    val states = StateBytes * Math.min(rows, MostGuessedGroups) * steps.aggregations.size
    val work = GroupShare * Math.max(bytes + states, grownBytes)
    memory.makeRoom(stream.getMemoryBudgetNeeded + work + leastRoom) + stream.getBytesHeld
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
    val room = roomFor(batch.rows, bytes)
    val isLarge = GroupShare * bytes > room
    if (room < leastRoom || isLarge && GroupShare * state.map(_.widest).sum > room) refuse()
    else if (isLarge && batch.rows > 1) divide()
    else {
      val needed = GroupShare * Math.max(largestGroup(batch), state.map(_.widest).sum)
      if (needed > room && needed > memory.makeRoom(needed) + stream.getBytesHeld) refuse()
      else {
        leastRoom = Math.max(leastRoom, needed)
        val columns = steps.toBackend(batch)
        def upload() = memory.ifItFits(0)(columns.upload())
        upload()
          .orElse { spill(); upload() }
          .map(table => Scope(brief => add(brief.own(table), bytes)))
          .getOrElse(refuse())
      }
    }
  }

  /** One that may have to be divided or refused goes by way of the heap. */
  private def offer(batch: BackendBatch, input: Input): Option[Ending] = Scope { brief =>
    val bytes = steps.bytesOf(batch)
    val room = roomFor(batch.rows, bytes)
    val fits = room >= Math.max(leastRoom, GroupShare * bytes)
    val table = if (fits) memory.ifItFits(0)(brief.own(steps.toBackend(batch))) else None
    if (table.isEmpty) input.putBack(batch.onHost(task.batchRows)) else brief.own(batch)
    table.flatMap { columns =>
      val before = stream.getGroupsHeld
      val ending = add(columns, bytes)
      if (LeastReduction * (stream.getGroupsHeld - before) > batch.rows) {
        input.joinedBytes = Math.min(memory.usualLimit / (2 * GroupShare), MostJoined)
        if (isJudged(batch.rows.toLong)) input.joinedRows = LeastReduction * task.batchRows
      }
      ending
    }
  }

  /** One group cannot be spilled in parts. A partial stage sends its groups on while small. */
  private def largestGroup(batch: HostBatch): Long =
    if (steps.stage.isPartial || steps.canPassOn) 0
    else {
      sizes.add(batch)
      Math.min(sizes.largest, stream.getBytesHeld + spilled + batch.size)
    }

  private def add(table: Table, bytes: Long): Option[Ending] = {
    val (rows, groupsBefore, spilledBefore) = (table.getRowCount, stream.getGroupsHeld, spilled)
    val bytesBefore = stream.getBytesHeld + spilled
    stream.add(table)
    grownBytes = stream.getBytesHeld + spilled - bytesBefore
    rowsTaken += rows
    def hasEnough =
      if (!steps.canPassOn) stream.getBytesHeld >= mostCollected
      else isJudged(rows) && wouldKeepMost(stream.getGroupsHeld - groupsBefore, rows)
    // It sends its groups on before the next batch would make it spill them.
    def isFull = spilled > spilledBefore || {
      val wanted = stream.getMemoryBudgetNeeded + bytes
      memory.makeRoom(wanted) < wanted
    }
    if (steps.stage.isPartial && (hasEnough || isFull)) Some(Done) else None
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

  private def spilled = stream.getBytesSpilledToHost + stream.getBytesSpilledToDisk

  /** @param finishes as in [[StageSteps.fromBackend]] */
  def drain(finishes: Boolean): Iterator[Batch] = {
    val results = if (rowsTaken == 0) Iterator.empty else tables().flatMap(read(_, finishes))
    results ++ {
      countSpill()
      task.scope.release(scope)
      Nil
    }
  }

  private def tables(): Iterator[Table] = {
    val wanted = if (spilled > 0) MostDraining else stream.getMemoryBudgetNeeded
    def withRoom[T](step: => T) = memory.counting {
      memory.makeRoom(wanted)
      memory.secure(leastRoom)
      step
    }
    val batches = withRoom(stream.finishInBatches())
    Iterator.continually(batches).takeWhile(own => withRoom(own.hasNext)).map(_.next())
  }

  private def read(groups: Table, finishes: Boolean): Iterator[Batch] = {
    val refined = Scope { brief =>
      brief.own(groups)
      memory.insist(0)(steps.refine(groups))
    }
    countSpill()
    groupsGiven += refined.getRowCount
    steps.fromBackend(refined, task, finishes)
  }

  private def countSpill(): Unit = {
    task.countSpill(spilled - spilledBytes)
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

  /** Merging a group takes its parts, their copy, the result, and scratch to count or sort it. */
  private val GroupShare = 8

  /** It asks for room for so many new groups, each of whose states has about this many bytes. */
  private val MostGuessedGroups = 1 << 18
  private val StateBytes = 16L

  /** What it asks for to read spilled groups back. */
  private val MostDraining = 128L << 20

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
