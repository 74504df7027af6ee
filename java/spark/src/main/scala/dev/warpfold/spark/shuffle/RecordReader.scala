package dev.warpfold.spark.shuffle

import java.util.Arrays

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.types.DataType

import dev.warpfold.{ShuffleRecords, Table}
import dev.warpfold.spark.data._
import dev.warpfold.spark.runtime.{Library, Scope, TaskMemory}

/** Joins a reduce task's small records into batches, which are decoded where they are wanted. */
final class RecordReader(source: Iterator[InternalRow], types: IndexedSeq[DataType], batchRows: Int)
    extends Iterator[Batch] {
  private val waiting = source.map(_.asInstanceOf[UnsafeRow]).buffered
  private val records = new ShuffleRecords(Arrays.asList(types.map(Layout.backendTree): _*))
  private val memory = TaskMemory.current
  private val scope = Scope.ofTask(TaskContext.get())

  /** Half of a part, so that an aggregate can take it even while its task has other operators. */
  private lazy val mostBytes = memory.partBytes / 2

  override def hasNext: Boolean = waiting.hasNext

  override def next(): Batch = {
    def bytes = BatchCodec.bytesOf(waiting.head)
    def fits = records.getRowCount < batchRows &&
      records.getDecodedBytes + ShuffleRecords.decodedBytesOf(bytes) <= mostBytes
    if (!ShuffleRecords.isRecord(bytes)) BatchCodec.decode(waiting.next(), types)
    else {
      // Decoding would otherwise start it without Spark's settings.
      Library.start(TaskContext.get())
      records.clear()
      def hasMore = hasNext && ShuffleRecords.isRecord(bytes) && fits
      do records.add(bytes, waiting.next().getSizeInBytes) while (hasMore)
      new Joined(types.indices)
    }
  }

  /** Some columns of the records, until the next batch is asked for. */
  final private class Joined(ordinals: IndexedSeq[Int]) extends Batch {
    override val rows: Int = records.getRowCount

    override def onHost(sliceRows: Int): Iterator[HostBatch] = {
      val columns = ordinals.map(at => HostColumn.ofArrays(records.toHeap(at), types(at)))
      HostBatch(rows, columns).slices(sliceRows)
    }

    override def inBackend: Option[BackendBatch] = Some(ordinals).filter(_.nonEmpty).flatMap { _ =>
      memory.ifItFits(records.getDecodedBytes)(Scope { brief =>
        val columns = ordinals.map(at => brief.own(records.toBackend(at)))
        new BackendBatch(new Table(columns: _*), ordinals.map(types), scope)
      })
    }

    override def select(wanted: Seq[Int]): Batch = new Joined(wanted.toIndexedSeq.map(ordinals))
  }
}
