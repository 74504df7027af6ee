package dev.warpfold.query;

import dev.warpfold.Table;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongFunction;

/**
 * A plan that runs over one split of a Parquet file, whose bytes the caller fetches. It serves the
 * Spark plugin of the same release, and may change in any other. Programs use {@link Query}.
 */
public final class SplitRun implements AutoCloseable {
  private static final int MEASURES = 3;

  private final long handle;
  private final Runnable release;

  /** The bytes that were fetched, until the plan has had room for them. */
  private ByteBuffer[] unsupplied;

  /** Takes the source and the steps as the nodes that the native library reads. */
  public SplitRun(List<?> source, ZoneId zone, List<?> steps, long memoryLimit) {
    Access.requireBackend();
    byte[] plan = Wire.write(Wire.join(Wire.node("query", Zones.of(zone), source), steps));
    handle = NativeSplits.create(plan, memoryLimit);
    release = Access.guard(this, handle, NativeSplits::release);
  }

  /** Returns for each row group the start and end of each range that it may ask for. */
  public List<long[]> reads() {
    long[] words = call(NativeSplits::reads);
    List<long[]> groups = new ArrayList<>();
    for (int at = 0; at < words.length; at += 1 + 2 * (int) words[at]) {
      groups.add(Arrays.copyOfRange(words, at + 1, at + 1 + 2 * (int) words[at]));
    }
    return groups;
  }

  /**
   * Returns the next batch, which the caller closes, or null after the last. In a {@link
   * TaskLedger}, it can be called again after it has run out of memory.
   *
   * @param fetch takes the start and end of some ranges, and gives a heap buffer of each
   * @param onTurn runs every few milliseconds, and may throw to stop the work
   */
  public Table next(Function<long[], ByteBuffer[]> fetch, Runnable onTurn) {
    while (true) {
      onTurn.run();
      if (unsupplied != null) {
        supply(unsupplied);
        unsupplied = null;
      }
      long[] words = call(NativeSplits::next);
      if (words.length % 2 == 0) {
        return Access.adopt(words);
      } else if (words[0] == NativeSplits.DONE) {
        return null;
      } else if (words[0] == NativeSplits.RANGES) {
        unsupplied = fetch.apply(Arrays.copyOfRange(words, 1, words.length));
      }
    }
  }

  private void supply(ByteBuffer[] parts) {
    byte[][] arrays = Arrays.stream(parts).map(ByteBuffer::array).toArray(byte[][]::new);
    int[] offsets = Arrays.stream(parts).mapToInt(of -> of.arrayOffset() + of.position()).toArray();
    try {
      NativeSplits.supply(handle, arrays, offsets);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns the rows that have been read from the file, before any filter. */
  public long rowsRead() {
    return call(NativeSplits::measure)[0];
  }

  /** Returns the rows that the plan's first operator has given. */
  public long rowsKept() {
    return call(NativeSplits::measure)[2];
  }

  /** Returns the most of the backend's memory that the plan and its batches have held at once. */
  public long peakBytes() {
    return call(NativeSplits::measure)[1];
  }

  /** Returns for each dictionary of the latest batch the bytes of its longest string, or else 0. */
  public long[] longestEntries() {
    long[] words = call(NativeSplits::measure);
    return Arrays.copyOfRange(words, MEASURES, words.length);
  }

  private long[] call(LongFunction<long[]> entry) {
    try {
      return entry.apply(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Frees the plan. The batches that it gave stay usable. */
  @Override
  public void close() {
    release.run();
  }
}
