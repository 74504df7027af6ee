package dev.warpfold;

import java.lang.ref.Reference;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;

/**
 * A group-by over any number of batches, in memory that follows the groups rather than the rows.
 * Its result is that of {@link Table.GroupByOperation#aggregate} on all the batches end to end.
 * Groups that outgrow {@code warpfold.memoryLimit} are spilled, to host memory and then to disk.
 *
 * <p>It takes every group-by kind but {@code hostUDF}. The collecting kinds, {@code nunique},
 * {@code mode}, {@code median} and {@code quantile} keep the values that they need. A t-digest is
 * the merge of its batches' digests, and {@code approxQuantile} keeps within its stated error.
 *
 * <p>Any number of threads may add batches; their calls take turns. A batch that is refused for its
 * columns changes nothing. After any other failure all memory and files are freed, and each later
 * call to add or finish throws the same exception.
 */
public final class StreamingGroupBy implements AutoCloseable {
  private static final String NOUN = "streaming group-by";

  private final RefCount refCount = new RefCount(NOUN);
  private final long handle;
  private final Cleanup cleanup;
  private final AggregationOnColumn[] requests;
  private final int lastIndex;
  private final Object resultLock = new Object();
  private boolean finished;

  /** The batch that {@code hasNext} has made and {@code next} has not handed over. */
  private Table waiting;

  /** The JVM failed while a batch was handed over, so going on would leave its groups out. */
  private VirtualMachineError lostBatch;

  /** Groups by the columns with these indices. Null keys form groups of their own. */
  public StreamingGroupBy(int[] keys, GroupByAggregationOnColumn... aggregations) {
    this(GroupByOptions.DEFAULT, keys, aggregations);
  }

  /** Groups by the columns with these indices. */
  public StreamingGroupBy(
      GroupByOptions options, int[] keys, GroupByAggregationOnColumn... aggregations) {
    this(options, SpillOptions.DEFAULT, keys, aggregations);
  }

  /**
   * Groups by the columns with these indices, and spills as told.
   *
   * @throws CudfException if a kind cannot be merged
   */
  public StreamingGroupBy(
      GroupByOptions options,
      SpillOptions spill,
      int[] keys,
      GroupByAggregationOnColumn... aggregations) {
    Arguments.notNull(options, "options").checkDescribes(Arguments.notNull(keys, "keys").length);
    int[] indices = keys.clone();
    requests = Arguments.copyWithoutNulls(aggregations, "aggregations");
    lastIndex = NativeStreaming.lastIndex(indices, requests);
    handle = NativeStreaming.open(options, Arguments.notNull(spill, "spill"), indices, requests);
    cleanup = new Cleanup(this, NOUN, List.of(requests), handle, NativeStreaming::release);
  }

  /**
   * Takes in a batch, which has the column types of the first and which the caller still closes.
   *
   * @throws CudfException if a kind is not available for its column's type
   * @throws SpillException if the groups have to be spilled and cannot be
   */
  public void add(Table batch) {
    try {
      NativeStreaming.add(handle(), Arguments.notNull(batch, "batch").open(), requests, lastIndex);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Ends the input, and returns one row for each group: its keys, then a column for each
   * aggregation. If that may not fit in memory, use {@link #finishInBatches}.
   *
   * @throws IllegalStateException if it is finished already, or has no batch to tell the types
   * @throws CudfColumnSizeOverflowException if a count or a row number does not fit INT32
   */
  public Table finish() {
    return take(true);
  }

  /**
   * Ends the input, and returns the rows of {@link #finish} as one or more tables, each made when
   * it is asked for. The caller closes those that it takes, and may stop early.
   */
  public Iterator<Table> finishInBatches() {
    synchronized (resultLock) {
      if (finished) {
        throw new IllegalStateException("this " + NOUN + " has already been finished");
      }
      waiting = take(false);
    }
    return new Batches();
  }

  /** Returns the number of rows that have been added. */
  public long getRowCount() {
    return counter(NativeStreaming.ROWS);
  }

  /** Returns the bytes that have been spilled to host memory, in all. */
  public long getBytesSpilledToHost() {
    return counter(NativeStreaming.HOST_BYTES);
  }

  /** Returns the bytes that have been spilled to disk, in all. */
  public long getBytesSpilledToDisk() {
    return counter(NativeStreaming.DISK_BYTES);
  }

  /**
   * Returns the groups that are in the backend's memory, or 0 once the input has ended. A group
   * counts again for each batch that has it and has not been merged yet.
   */
  public long getGroupsHeld() {
    return counter(NativeStreaming.HELD_GROUPS);
  }

  /** Returns the bytes of the {@linkplain #getGroupsHeld groups held}. */
  public long getBytesHeld() {
    return counter(NativeStreaming.HELD_BYTES);
  }

  /** Returns the least memory budget that keeps the groups held, with room to merge them. */
  public long getMemoryBudgetNeeded() {
    return counter(NativeStreaming.BUDGET_NEEDED);
  }

  /**
   * Changes the {@linkplain SpillOptions.Builder#withMemoryBudget memory budget}, for a caller that
   * shares out memory as it goes. Until the input ends, less than {@link #getMemoryBudgetNeeded}
   * spills the groups at once.
   *
   * @throws SpillException if the groups have to be spilled and cannot be
   */
  public void setMemoryBudget(long bytes) {
    try {
      NativeStreaming.setBudget(handle(), bytes);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Ends all {@linkplain SpillOptions.Builder#withMemoryWait waiting for memory}, without waiting
   * for a call in progress. That call, or any later one, throws {@link OutOfMemoryException} as
   * soon as it would wait.
   */
  public void stopWaiting() {
    try {
      NativeStreaming.stopWaiting(handle());
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Frees the groups, their spill files, and any batch of the result that was not taken. */
  @Override
  public void close() {
    refCount.release();
    synchronized (resultLock) {
      if (waiting != null) {
        waiting.close();
        waiting = null;
      }
    }
    try {
      cleanup.close();
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private long handle() {
    refCount.checkOpen();
    return handle;
  }

  private long counter(int index) {
    try {
      return NativeStreaming.counters(handle())[index];
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Null after the last batch. */
  private Table take(boolean whole) {
    synchronized (resultLock) {
      if (lostBatch != null) {
        throw lostBatch;
      }
      try {
        ColumnVector[] columns = Results.vectors(NativeStreaming.take(handle(), whole));
        finished = true;
        return columns.length == 0 ? null : Table.adopt(columns);
      } catch (VirtualMachineError error) {
        lostBatch = error;
        throw error;
      } finally {
        Reference.reachabilityFence(this);
      }
    }
  }

  private final class Batches implements Iterator<Table> {
    @Override
    public boolean hasNext() {
      synchronized (resultLock) {
        if (waiting == null) {
          waiting = take(false);
        }
        return waiting != null;
      }
    }

    @Override
    public Table next() {
      synchronized (resultLock) {
        if (!hasNext()) {
          throw new NoSuchElementException("the result has no more batches");
        }
        Table batch = waiting;
        waiting = null;
        return batch;
      }
    }
  }
}
