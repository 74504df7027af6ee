package dev.warpfold.spark.scan

import java.nio.ByteBuffer
import java.security.PrivilegedExceptionAction
import java.util.concurrent.{ConcurrentLinkedQueue, ExecutorService, Future}
import java.util.concurrent.atomic.LongAdder

import scala.util.Try

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FSDataInputStream, Path}
import org.apache.hadoop.security.UserGroupInformation

/** The bytes from `start` until `end`. */
final private[scan] case class Span(start: Long, end: Long) {
  def size: Long = end - start
  def covers(other: Span): Boolean = start <= other.start && other.end <= end
}

/**
 * Reads one file in the background through Hadoop's streams. Each read in flight has a stream of
 * its own, since most file systems make those of one stream take turns.
 */
final private[scan] class FileReads(
    path: Path,
    conf: Configuration,
    threads: ExecutorService,
    bytesRead: LongAdder)
    extends AutoCloseable {
  private val user = UserGroupInformation.getCurrentUser
  private lazy val fileSystem = path.getFileSystem(conf)
  private val idle = new ConcurrentLinkedQueue[FSDataInputStream]
  @volatile private var isClosed = false

  /** Bytes that are on their way. */
  final class Piece(val span: Span) {
    private val bytes = new Array[Byte](Math.toIntExact(span.size))
    private val parts: Seq[Future[_]] = (0 until bytes.length by FileReads.MostAtOnce).map { at =>
      val length = Math.min(FileReads.MostAtOnce, bytes.length - at)
      val reading: PrivilegedExceptionAction[Unit] = () => read(span.start + at, bytes, at, length)
      val part: Runnable = () => if (!isClosed) user.doAs(reading)
      threads.submit(part)
    }

    /** Waits for them. */
    def slice(wanted: Span): ByteBuffer = {
      val (from, size) = ((wanted.start - span.start).toInt, wanted.size.toInt)
      val most = FileReads.MostAtOnce
      parts.slice(from / most, (from + size - 1) / most + 1).foreach(_.get())
      ByteBuffer.wrap(bytes, from, size)
    }
  }

  private def read(position: Long, into: Array[Byte], at: Int, length: Int): Unit = {
    val stream = Option(idle.poll()).getOrElse(fileSystem.open(path))
    try {
      stream.seek(position)
      stream.readFully(into, at, length)
      bytesRead.add(length.toLong)
    } finally {
      idle.add(stream)
      if (isClosed) close()
    }
  }

  /** A read in flight closes its stream when it ends. */
  override def close(): Unit = {
    isClosed = true
    Iterator.continually(idle.poll()).takeWhile(_ != null).foreach(stream => Try(stream.close()))
  }
}

private object FileReads {

  /** A longer piece is read in parts, side by side. */
  private val MostAtOnce = 4 << 20
}
