package dev.warpfold.spark.runtime

import java.util.concurrent.ConcurrentHashMap

import scala.annotation.tailrec

import org.apache.spark.{TaskContext, TaskKilledException}
import org.apache.spark.memory.{MemoryConsumer, TaskMemoryManager}
import org.apache.spark.sql.warpfold.Internals

import dev.warpfold.{Backend, CudaException, OutOfMemoryException, Warpfold}
import dev.warpfold.query.TaskLedger

/**
 * One task's part of the backend's memory, which all its operators share and no other task can
 * take. On the CPU it is what the task has reserved from Spark, and on a GPU what its turn gives.
 */
final class TaskMemory private (context: TaskContext, manager: TaskMemoryManager)
    extends MemoryConsumer(manager, manager.pageSizeBytes, manager.getTungstenMemoryMode) {
  import TaskMemory._

  /** Starts the library, which a task that has no rows never needs. */
  lazy val isOnGpu: Boolean = Library.start(context) == Backend.GPU

  /** The most that it can ever have. */
  lazy val limit: Long =
    if (isOnGpu) gpuTurns.share else divided / Container.current.slots

  /** What it can expect while every other task runs. */
  lazy val usualLimit: Long =
    if (isOnGpu) limit else Math.min(limit, Container.current.offHeapOfTask)

  /** The most that a step which holds nothing for long takes in at once. */
  lazy val partBytes: Long = Math.min(usualLimit / PartShare, Container.batchBytes.toLong)

  // Spark asks for memory with the manager locked, so that lock guards these.
  private var opened = Option.empty[TaskLedger]
  private var allowance = 0L
  private var turn = Option.empty[Boolean]
  private var operators = 0
  private var steps = 0
  private var spills = List.empty[(Thread, () => Unit)]
  private var most = 0L

  private def locked[T](body: => T) = manager.synchronized(body)

  private def ledger = locked(opened.getOrElse {
    opened = Some(new TaskLedger(limit, Library.spillDirectory(context).orNull))
    opened.get
  })

  def peak: Long = locked(most)

  /** For calls that cannot be made again, after [[makeRoom]] or [[secure]]. */
  def counting[T](work: => T): T = {
    locked(steps += 1)
    try ledger.counting(() => work)
    finally locked(steps -= 1)
  }

  /** Asks for this many free bytes, and returns how many there are. */
  def makeRoom(bytes: Long): Long = locked {
    val live = ledger.liveBytes()
    if (live + bytes > allowance) ask(live + bytes)
    allowance - live
  }

  /** As [[makeRoom]], for work that Spark cannot take over. It may pass what Spark grants. */
  def secure(bytes: Long): Unit = if (makeRoom(bytes) < bytes) {
    spillOperators()
    if (makeRoom(bytes) < bytes) locked(allow(ledger.liveBytes() + bytes))
  }

  /**
   * Runs a step that loses nothing when it fails, with more room for as long as it is short of
   * memory and more is granted.
   *
   * @param enough
   *   free bytes, past which more would not help
   */
  def attempt[T](expected: Long, enough: Long = Long.MaxValue)(step: => T): T = counting {
    def grows = locked {
      val before = allowance
      if (before - ledger.liveBytes() < enough) ask(2 * before)
      allowance > before
    }
    @tailrec def run(): T = {
      val result =
        try Some(step)
        catch { case _: OutOfMemoryException if grows => None }
      if (result.isEmpty) run() else result.get
    }
    makeRoom(expected)
    run()
  }

  /** As [[attempt]], but nothing if it does not fit. */
  def ifItFits[T](expected: Long)(step: => T): Option[T] =
    try Some(attempt(expected)(step))
    catch { case _: OutOfMemoryException => None }

  /** As [[attempt]], for work that Spark cannot take over. */
  def insist[T](expected: Long)(step: => T): T = ifItFits(expected)(step).getOrElse(counting {
    val before = locked(allowance)
    secure(limit)
    try step
    finally locked(allow(before))
  })

  /** While the body runs, `spill` may be called on this thread to free the backend's memory. */
  def spillingBy[T](spill: () => Unit)(body: => T): T = {
    val entry = (Thread.currentThread, spill)
    locked(spills ::= entry)
    try body
    finally locked { spills = spills.filterNot(_ eq entry) }
  }

  /** It keeps what it has until the last of these is closed, unless Spark asks for it. */
  def use(): AutoCloseable = {
    locked(operators += 1)
    () =>
      locked {
        operators -= 1
        if (operators == 0) giveBackUnused()
      }
  }

  override def spill(size: Long, trigger: MemoryConsumer): Long = locked {
    val before = getUsed
    if ((trigger ne this) && steps == 0 && before > 0) {
      if (before - ledger.liveBytes() < size) spillOperators()
      giveBackUnused()
    }
    before - getUsed
  }

  /** Only this thread's operators are sure not to be in the middle of a call. */
  private def spillOperators(): Unit = counting {
    // Spilling takes some room itself, and loses rows without it.
    locked(allow(Math.max(allowance, ledger.liveBytes() + LeastRoom)))
    if (locked(allowance - ledger.liveBytes()) >= LeastRoom / 2) {
      for ((thread, spill) <- locked(spills) if thread eq Thread.currentThread) spill()
    }
  }

  private def ask(bytes: Long): Unit =
    if (isOnGpu) {
      if (turn.isEmpty) turn = Some(gpuTurns.take(context))
      if (turn.get) allow(limit)
    } else {
      val page = manager.pageSizeBytes
      val wanted = Math.min((Math.min(bytes, limit) / page + 1) * page, limit)
      if (wanted > getUsed) acquireMemory(wanted - getUsed)
      allow(Seq(getUsed, allowance, LeastRoom).max)
    }

  private def allow(bytes: Long): Unit = {
    allowance = ledger.allow(bytes)
    most = Math.max(most, allowance)
    if (getUsed > allowance) freeMemory(getUsed - allowance)
  }

  def giveBackUnused(): Unit = locked(if (opened.nonEmpty && steps == 0) {
    allow(0)
    if (allowance == 0) endTurn()
  })

  private def endTurn(): Unit = {
    if (turn.contains(true)) gpuTurns.giveBack()
    turn = None
  }

  private def close(): Unit = locked {
    opened.foreach(_.close())
    opened = None
    allowance = 0
    freeMemory(getUsed)
    endTurn()
  }
}

object TaskMemory {

  /** A task has this much of the container's overhead even if Spark grants it nothing. */
  val LeastRoom: Long = 2L << 20

  /** A step on a part takes a few copies of it, beside what the task's operators hold. */
  private val PartShare = 8

  private val SharedShare = 8

  private val ofTasks = new ConcurrentHashMap[TaskMemoryManager, TaskMemory]

  /** The bytes for what belongs to no task, which is the tables of broadcast joins. */
  def sharedBytes: Long = Warpfold.memoryLimit() / SharedShare

  /** A little is left for the scratch of calls that no ledger counts, such as slicing. */
  private def divided = Warpfold.memoryLimit() - sharedBytes / SharedShare -
    (if (Container.current.hasRoomForScan) sharedBytes else 0)

  private lazy val gpuTurns = new GpuTurns(divided, Container.current.slots)

  /** Whether Spark's own code should not be tried after it. */
  def endsTask(error: Throwable): Boolean =
    error.isInstanceOf[TaskKilledException] || error.isInstanceOf[CudaException]

  /** It ends with the task, after the scopes that are made later. */
  def current: TaskMemory = {
    val context = TaskContext.get()
    val manager = Internals.memoryManager(context)
    Option(ofTasks.get(manager)).getOrElse(manager.synchronized {
      val memory = ofTasks.computeIfAbsent(manager, new TaskMemory(context, _))
      context.addTaskCompletionListener[Unit](_ =>
        Option(ofTasks.remove(manager)).foreach(_.close()))
      memory
    })
  }
}
