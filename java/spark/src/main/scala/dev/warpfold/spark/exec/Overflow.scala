package dev.warpfold.spark.exec

import java.io.{DataInputStream, DataOutputStream}

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.warpfold.{Internals, LocalFile}

import dev.warpfold.spark.data.{BatchCodec, HostBatch}
import dev.warpfold.spark.runtime.Scope

/** Batches that wait in one of Spark's local files, which is gone once they are read. */
final class Overflow(types: IndexedSeq[DataType]) {
  private val task = TaskContext.get()
  private val scope = Scope.ofTask(task)
  private val file = scope.own(new LocalFile)
  private val out = scope.own(new DataOutputStream(file.write()))
  private var lengths = Vector.empty[Int]

  def add(batch: HostBatch): Unit = {
    Internals.throwIfCancelled(task)
    val bytes = BatchCodec.encode(batch).getBytes
    out.write(bytes)
    lengths :+= bytes.length
    Internals.countSpill(task, bytes.length.toLong)
  }

  def read(): Iterator[HostBatch] = {
    scope.release(out)
    val in = scope.own(new DataInputStream(file.read()))
    lengths.iterator.map { length =>
      val (bytes, record) = (new Array[Byte](length), new UnsafeRow(0))
      in.readFully(bytes)
      record.pointTo(bytes, length)
      BatchCodec.decode(record, types)
    } ++ {
      scope.close()
      Nil
    }
  }
}
