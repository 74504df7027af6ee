package dev.warpfold.spark

import java.io.IOException
import java.net.URI
import java.util.concurrent.atomic.AtomicInteger

import org.apache.hadoop.fs.{FSDataInputStream, FSInputStream, Path, RawLocalFileSystem}

/** Local files under `slow:`, each read of which takes 30 ms, as from a store of objects. */
final class SlowFileSystem extends RawLocalFileSystem {
  import SlowFileSystem._

  override def getScheme: String = "slow"
  override def getUri: URI = URI.create("slow:///")

  override def open(path: Path, bufferSize: Int): FSDataInputStream = {
    if (getConf.get(Secret) != "sesame") throw new IOException(s"$Secret is wrong")
    val local = super.open(path, bufferSize)
    openStreams.incrementAndGet()
    new FSDataInputStream(new FSInputStream {
      override def seek(position: Long): Unit = local.seek(position)
      override def getPos: Long = local.getPos
      override def seekToNewSource(position: Long): Boolean = false
      override def read(): Int = local.read()
      override def read(into: Array[Byte], at: Int, length: Int): Int =
        delayed(local.read(into, at, length))

      override def close(): Unit = {
        openStreams.decrementAndGet()
        local.close()
      }
    })
  }
}

object SlowFileSystem {
  val Secret = "fs.slow.secret"
  val Options: Map[String, String] = Map(
    "fs.slow.impl" -> classOf[SlowFileSystem].getName,
    "fs.slow.impl.disable.cache" -> "true",
    Secret -> "sesame")

  val openStreams, reads, mostAtOnce = new AtomicInteger

  /** The number of the read that fails. */
  val failingRead = new AtomicInteger
  private val atOnce = new AtomicInteger

  def reset(): Unit = Seq(reads, mostAtOnce, failingRead).foreach(_.set(0))

  private def delayed(read: => Int): Int = {
    if (reads.incrementAndGet() == failingRead.get) throw new IOException("the connection broke")
    mostAtOnce.accumulateAndGet(atOnce.incrementAndGet(), Math.max(_, _))
    try Thread.sleep(30)
    finally atOnce.decrementAndGet()
    read
  }
}
