package dev.warpfold.spark.exec

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.data.{Batch, BatchBuilder, HostBatch}

/** The rows that each batch of a task should have. */
final case class BatchSizes(mostRows: Int, startsSmall: Boolean, madeWidth: Int) {
  def iterator: Iterator[Int] = {
    val most = Math.min(mostRows, BatchBuilder.rowsOf(madeWidth))
    Iterator.iterate(if (startsSmall) Math.min(most, 4096) else most)(n => Math.min(4 * n, most))
  }
}

/**
 * Batches that are gathered in one builder. If the source fails, the rows before the failure come
 * first, since a query with a LIMIT may never ask for more.
 */
abstract class GatheredBatches(sizes: Iterator[Int]) extends Iterator[HostBatch] {
  private var ready: Option[HostBatch] = None
  private var failure: Option[Exception] = None

  /** `None` at the end. */
  protected def gather(rows: Int): Option[HostBatch]

  protected def fill(builder: BatchBuilder, rows: Int)(add: => Unit): Option[HostBatch] = {
    builder.restart(rows)
    try add
    catch { case error: Exception if builder.rows > 0 => failure = Some(error) }
    if (builder.rows > 0) Some(builder.result) else None
  }

  override def hasNext: Boolean = {
    if (ready.isEmpty) {
      failure.foreach(throw _)
      ready = gather(sizes.next())
    }
    ready.nonEmpty
  }

  override def next(): HostBatch = {
    if (!hasNext) throw new NoSuchElementException("there are no more batches")
    try ready.get
    finally ready = None
  }
}

/** Joins some columns of small batches. One of our own that is large enough is not copied. */
final class MergedBatches(
    source: Iterator[ColumnarBatch],
    ordinals: Array[Int],
    builder: BatchBuilder,
    sizes: Iterator[Int])
    extends GatheredBatches(sizes) {

  /** The source's latest batch, and how many of its rows have been taken. */
  private var current = new ColumnarBatch(Array.empty, 0)
  private var taken = 0

  override protected def gather(rows: Int): Option[HostBatch] =
    if (!hasRows) None
    else {
      val whole = HostBatch.unwrap(current).filter(taken == 0 && isLarge(_, rows))
      whole.foreach(taken += _.rows)
      whole.orElse(fill(builder, rows) {
        while (!builder.isFull && hasRows) taken = builder.append(current, taken)
      })
    }

  private def isLarge(batch: HostBatch, rows: Int) =
    2L * batch.rows >= rows || 2 * batch.size >= builder.mostBytes

  private def hasRows: Boolean = {
    while (taken == current.numRows && source.hasNext) {
      val batch = source.next()
      current = new ColumnarBatch(ordinals.map(batch.column), batch.numRows)
      taken = 0
    }
    taken < current.numRows
  }
}

object MergedBatches {

  /** Joins each run of batches that are on the heap, and passes the others on. */
  def amongOthers(
      source: Iterator[Batch],
      types: Seq[DataType],
      sizes: Iterator[Int]): Iterator[Batch] = {
    val batches = source.buffered
    lazy val builder = new BatchBuilder(types)
    val onHeap = new Iterator[ColumnarBatch] {
      override def hasNext: Boolean = batches.hasNext && batches.head.isInstanceOf[HostBatch]
      override def next(): ColumnarBatch = batches.next().asInstanceOf[HostBatch].toSpark
    }
    Iterator.continually(batches).takeWhile(_.hasNext).flatMap { _ =>
      if (onHeap.hasNext) new MergedBatches(onHeap, types.indices.toArray, builder, sizes)
      else Iterator.single(batches.next())
    }
  }
}

/** The one row that [[WarpfoldRowsToColumnsExec]] gives: at its start, and as each batch fills. */
final class BatchSignal(val builder: BatchBuilder) extends GenericInternalRow(0) {
  private var wasFull = false
  private var overflow = Option.empty[Overflow]

  /** Spark's loop stops only between its input's rows, and a join may make any number of each. */
  def startRow(): Int = {
    if (wasFull && builder.isOverfull) setAside()
    builder.startRow()
  }

  private def setAside(): Unit = {
    val batch = builder.result
    overflow = overflow.orElse(Some(new Overflow(batch.columns.map(_.dataType))))
    overflow.foreach(_.add(batch))
    builder.restart(batch.rows)
  }

  /** The rows that came before those in the builder. */
  def takeOverflow(): Iterator[HostBatch] =
    try overflow.fold(Iterator[HostBatch]())(_.read())
    finally overflow = None

  /** Ends a row, and says whether it is the one that filled the batch. */
  def endRow(): Boolean = {
    builder.endRow()
    val hasFilled = !wasFull && builder.isFull
    wasFull |= hasFilled
    hasFilled
  }

  def reset(): Unit = wasFull = false

  override def copy(): GenericInternalRow = this
}

/** Reads the batches of a [[WarpfoldRowsToColumnsExec]], which fills one as it seeks a signal. */
final class FilledBatches(signals: Iterator[InternalRow], sizes: Iterator[Int])
    extends GatheredBatches(sizes) {
  private lazy val signal = if (signals.hasNext) signals.next().asInstanceOf[BatchSignal] else null
  private var hasEnded = false

  def withOverflow: Iterator[HostBatch] = flatMap(last => signal.takeOverflow() ++ Iterator(last))

  override protected def gather(rows: Int): Option[HostBatch] =
    if (hasEnded || signal == null) None
    else {
      signal.reset()
      fill(signal.builder, rows)(if (signals.hasNext) signals.next() else hasEnded = true)
    }
}

/**
 * Puts an empty batch before an error. Spark's generated loop fetches one batch more after it has
 * reached its limit, and must not meet the error of a row that it will not read.
 */
final class LateErrors(batches: Iterator[HostBatch], types: Seq[DataType])
    extends Iterator[HostBatch] {
  private var failure = Option.empty[Exception]
  private var hasGivenRows = false
  private var isEmptyDue = false

  override def hasNext: Boolean = isEmptyDue || {
    failure.foreach(throw _)
    try batches.hasNext
    catch {
      case error: Exception if hasGivenRows =>
        failure = Some(error)
        isEmptyDue = true
        true
    }
  }

  override def next(): HostBatch =
    if (!hasNext) throw new NoSuchElementException("there are no more batches")
    else if (isEmptyDue) {
      isEmptyDue = false
      new BatchBuilder(types).result
    } else {
      hasGivenRows = true
      batches.next()
    }
}
