package org.apache.spark.sql.warpfold

import java.io.{FileInputStream, FileOutputStream, InputStream, OutputStream}
import java.nio.file.Files

import org.apache.spark.SparkEnv

/** A temporary file that is placed, compressed and encrypted as Spark's own spills are. */
final class LocalFile extends AutoCloseable {
  private val env = SparkEnv.get
  private val (block, file) = env.blockManager.diskBlockManager.createTempLocalBlock()

  def write(): OutputStream = env.serializerManager.wrapStream(block, new FileOutputStream(file))

  def read(): InputStream = env.serializerManager.wrapStream(block, new FileInputStream(file))

  override def close(): Unit = Files.deleteIfExists(file.toPath)
}
