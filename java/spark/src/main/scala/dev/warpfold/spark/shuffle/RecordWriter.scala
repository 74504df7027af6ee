package dev.warpfold.spark.shuffle

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._

import dev.warpfold.{ShuffleRecords, Table}
import dev.warpfold.spark.data._
import dev.warpfold.spark.exec.Input
import dev.warpfold.spark.runtime.{OperatorTask, Scope}
import dev.warpfold.spark.steps.{Evaluation, Steps}

/**
 * Divides a task's batches among the partitions of a shuffle. Rows keep their order within each.
 * The backend writes the records, unless a row is too large for it or it has no room.
 *
 * @param partitionOfRow
 *   the partitioning's own expression
 */
final class RecordWriter(
    partitionOfRow: Expression,
    partitions: Int,
    input: Seq[Attribute],
    task: OperatorTask) {
  import RecordWriter._

  private val keys = hashedBy(partitionOfRow).map(new Evaluation(_, input)).filter(_.isNative)
  private lazy val numbering = new Projector(Seq(partitionOfRow), input)

  def write(batches: Iterator[Batch]): Iterator[Record] = {
    val joined = new Input(batches.map(batch => batch.inBackend.getOrElse(batch)), task.batchRows)
    Iterator.continually(joined).takeWhile(_.hasNext).flatMap { _ =>
      joined.joinedBytes = task.memory.partBytes
      val batch = joined.next()
      task.count("numOutputRows", batch.rows.toLong)
      task.timedEach(task.timed(write(batch)))
    } ++ {
      task.scope.close()
      Nil
    }
  }

  private def write(batch: Batch): Iterator[Record] = {
    val most = task.memory.partBytes
    def byWayOfHeap(rows: Batch) = rows.onHost(task.batchRows).flatMap(write(_: Batch))
    batch match {
      case host: HostBatch if most < LeastPartBytes || input.isEmpty => onHeap(host)
      case host: HostBatch =>
        host.parts(most).flatMap { part =>
          natively(part.size, most)(Some(uploaded(part))).getOrElse(onHeap(part))
        }
      case own: BackendBatch if most >= LeastPartBytes && input.nonEmpty =>
        own.parts(most).flatMap { part =>
          natively(part.sizes.sum, most)(hashed(part)).fold(byWayOfHeap(part)) { records =>
            part.close()
            records
          }
        }
      case _ => byWayOfHeap(batch)
    }
  }

  private def natively(bytes: Long, mostBytes: Long)(
      records: => Option[Array[Array[Byte]]]): Option[Iterator[Record]] =
    if (bytes > mostBytes) None
    else {
      task.memory
        .ifItFits(Copies * bytes)(records)
        .flatten
        .map(_.iterator.map { bytes =>
          task.count("dataSize", ShuffleRecords.decodedBytesOf(bytes).toLong)
          val row = new UnsafeRow(0)
          row.pointTo(bytes, bytes.length)
          (ShuffleRecords.partitionOf(bytes), row)
        })
    }

  private def hashed(batch: BackendBatch) = Scope { scope =>
    keys.flatMap(_.natively(batch)).map(scope.own).map { by =>
      val table = scope.own(new Table(batch.columns: _*))
      ShuffleRecords.byHash(table, by.table, partitions)
    }
  }

  private def uploaded(batch: HostBatch) = Scope { scope =>
    val rows = new BackendBatch(batch.upload(), input.map(_.dataType), scope)
    hashed(rows).getOrElse {
      ShuffleRecords.byNumber(rows.table, scope.own(numbering.whole(batch).upload()), partitions)
    }
  }

  private def onHeap(batch: HostBatch): Iterator[Record] = {
    task.count("sparkRows", batch.rows.toLong)
    val numbers = numbering.whole(batch).columns.head
    Array.range(0, batch.rows).groupBy(numbers.getInt).iterator.map { case (partition, rows) =>
      val isWhole = rows.length == batch.rows
      val record =
        BatchCodec.encode(
          if (isWhole) batch else HostBatch(rows.length, batch.columns.map(_.gather(rows))))
      task.count("dataSize", record.getSizeInBytes.toLong)
      (partition, record)
    }
  }
}

object RecordWriter {
  type Record = Product2[Int, InternalRow]

  /** Smaller parts would make records of a few rows each. */
  private val LeastPartBytes = 64L << 10

  /** A part's own rows, the same by partition, and their records. */
  private val Copies = 3

  /** Spark 4's hash for collations differs from the plain one only for strings that have one. */
  private def hashedBy(partitionOfRow: Expression): Option[Seq[Expression]] = partitionOfRow match {
    case _: Literal => Some(Nil)
    case modulo: Pmod =>
      Some(modulo.left).collect {
        case hash: HashExpression[_]
            if hash.getClass.getSimpleName.endsWith("Murmur3Hash") && hash.seed == Steps.HashSeed &&
              hash.children.forall(key => Layout.isFlat(key.dataType)) =>
          hash.children
      }
    case _ => None
  }
}
