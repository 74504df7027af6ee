package dev.warpfold.query;

import dev.warpfold.Table;
import java.lang.ref.Reference;
import java.util.List;

/**
 * A sort of any number of tables, which spills. It serves the Spark plugin of the same release, and
 * may change in any other. Programs use {@link Query}.
 */
public final class SortRun implements AutoCloseable {
  private final long handle;
  private final Runnable release;
  private final Runnable onTurn;
  private boolean hasEnded;

  /**
   * Sorts tables with the types of this one, whose columns are named by their places.
   *
   * @param step the node that the native library reads
   * @param onTurn runs every few milliseconds, and may throw to stop the work
   */
  public SortRun(Table like, List<?> step, long memoryLimit, Runnable onTurn) {
    List<Object> source =
        Wire.join(Wire.node("input"), Wire.read(NativePlans.infer(Access.handles(like))));
    Reference.reachabilityFence(like);
    byte[] plan = Wire.write(Wire.node("query", null, source, step));
    this.handle = NativePlans.create(plan, new long[0], memoryLimit, false, false, null, false);
    this.release = Access.guard(this, handle, NativePlans::release);
    this.onTurn = onTurn;
  }

  /** Takes more rows. The caller still closes the table. */
  public void add(Table table) {
    try {
      NativePlans.push(handle, Access.handles(table));
      advance();
    } finally {
      Reference.reachabilityFence(table);
    }
  }

  /**
   * Ends the input, and returns the next rows, which the caller closes, or null after the last. In
   * a {@link TaskLedger}, it can be called again after it has run out of memory.
   */
  public Table next() {
    if (!hasEnded) {
      NativePlans.push(handle, new long[0]);
      hasEnded = true;
    }
    return advance();
  }

  private Table advance() {
    try {
      while (true) {
        onTurn.run();
        long[] words = NativePlans.next(handle);
        if (words.length > 1) {
          return Access.adopt(words);
        } else if (words[0] == NativePlans.INPUT || words[0] == NativePlans.DONE) {
          return null;
        }
      }
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Moves the rows that it holds out of the backend's memory. */
  public void spill() {
    try {
      NativePlans.spill(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns the bytes that it has spilled. */
  public long spilledBytes() {
    try {
      return NativePlans.spilledBytes(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public void close() {
    release.run();
  }
}
