package dev.warpfold.spark.join

import java.util.Arrays
import java.util.concurrent.{ScheduledThreadPoolExecutor, TimeUnit}
import java.util.concurrent.atomic.AtomicLong

import scala.collection.mutable

import org.apache.spark.SparkEnv
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.BindReferences
import org.apache.spark.sql.execution.warpfold.Relations
import org.apache.spark.sql.warpfold.Internals

import dev.warpfold.Table
import dev.warpfold.query.SharedTable
import dev.warpfold.spark.data.{BatchBuilder, HostBatch, RowWriter}
import dev.warpfold.spark.runtime._
import dev.warpfold.spark.steps.Nodes

/**
 * The tables of an executor's broadcast joins. The first task that needs one makes it from the rows
 * that Spark has broadcast, and it is freed once no task has used it for a moment.
 */
private[join] object BroadcastTables {
  private val LingerMillis = 500L
  private val BatchRows = 1 << 16

  /** A table's rows are held twice while they are joined, and then have an index. */
  private val IndexBytes = 24L

  private val entries = mutable.Map.empty[Any, Entry]
  private val reserved = new AtomicLong

  private lazy val timer = {
    val daemon = new ScheduledThreadPoolExecutor(1, new Daemons("warpfold-table-cleaner"))
    daemon.setKeepAliveTime(10, TimeUnit.SECONDS)
    daemon.allowCoreThreadTimeOut(true)
    daemon
  }

  /** It lasts as long as the task's scope. Nothing if it does not fit. */
  def lease(join: NativeJoin, relation: Broadcast[Any], task: OperatorTask): Option[SharedTable] = {
    val side = join.sides(join.builtSide)
    val source = Nodes.batch(side.types, join.firstOf(join.builtSide))
    // Each context numbers its broadcasts anew, and joins may name the columns of one differently.
    val key = (SparkEnv.get, relation.id, source, side.keyPlaces)
    val entry = synchronized {
      val found = entries.getOrElseUpdate(key, new Entry)
      found.users += 1
      found.leases += 1
      found
    }
    task.scope.own[AutoCloseable](() => giveBack(key, entry))
    entry.made { scope =>
      task.count("tablesBuilt", 1)
      val keys = side.keyPlaces.map(place => Nodes.nameOf(join.firstOf(join.builtSide) + place))
      Scope { brief =>
        Relations.rowsOf(relation.value).flatMap(upload(side, _, task, scope, brief)).map { rows =>
          scope.own(new SharedTable(source, rows, Arrays.asList(keys: _*), false))
        }
      }
    }
  }

  private def giveBack(key: Any, entry: Entry): Unit = synchronized {
    entry.users -= 1
    val leases = entry.leases
    val free: Runnable = () =>
      if (synchronized(entry.leases == leases && entries.remove(key).nonEmpty)) entry.scope.close()
    if (entry.users == 0) timer.schedule(free, LingerMillis, TimeUnit.MILLISECONDS)
  }

  /** The first scope gets what is reserved for the rows, and the second the rows. */
  private def upload(
      side: JoinSide,
      rows: Iterator[InternalRow],
      task: OperatorTask,
      lasting: Scope,
      brief: Scope): Option[Table] = {
    val builder = new BatchBuilder(side.types)
    val writer =
      RowWriter.generate(BindReferences.bindReferences(side.values, side.columns), builder)
    def fits(batch: HostBatch) = batch.columns.map(_.widest).sum <= JoinSide.mostBytes(task) &&
      reserve(2 * batch.size + IndexBytes * batch.rows, task, lasting)
    var (tables, hasRoom) = (Vector.empty[Table], true)
    while (hasRoom && (tables.isEmpty || rows.hasNext)) {
      Internals.throwIfCancelled(task.context)
      builder.restart(BatchRows)
      while (!builder.isFull && rows.hasNext) writer.write(rows.next())
      hasRoom = fits(builder.result)
      if (hasRoom) tables :+= brief.own(builder.result.upload())
    }
    Some(tables).filter(_ => hasRoom).map {
      case Seq(only) => only
      case several => brief.own(Table.concatenate(several: _*))
    }
  }

  private def reserve(bytes: Long, task: OperatorTask, scope: Scope): Boolean = {
    scope.own[AutoCloseable](() => reserved.addAndGet(-bytes))
    def isGranted = Internals.reserveStorage(bytes).map(scope.own).nonEmpty
    reserved.addAndGet(bytes) <= TaskMemory.sharedBytes &&
    (task.memory.isOnGpu || isGranted || { task.memory.giveBackUnused(); isGranted })
  }

  final private class Entry {
    val scope = new Scope
    var users = 0
    var leases = 0L
    private var table = Option.empty[Option[SharedTable]]

    /** If the task that is making it is killed, the next one starts again. */
    def made(make: Scope => Option[SharedTable]): Option[SharedTable] = synchronized {
      if (table.isEmpty) {
        try table = Some(make(scope))
        catch { case error if JoinRun.isOurFailure(error) => table = Some(None) }
        finally if (!table.exists(_.nonEmpty)) scope.close()
      }
      table.get
    }
  }
}
