package dev.warpfold;

import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** When one {@link StreamingGroupBy} spills, and where to. Immutable. */
public final class SpillOptions {
  /** Leaves everything to the settings of the process. */
  public static final SpillOptions DEFAULT = builder().build();

  private static final long UNSET = -1;

  final long memoryBudget;
  final long waitNanos;
  final long hostLimit;
  final String directory;

  private SpillOptions(Builder builder) {
    memoryBudget = builder.memoryBudget;
    waitNanos = builder.waitNanos;
    hostLimit = builder.hostLimit;
    directory = builder.directory;
  }

  /** Returns a builder that starts from {@link #DEFAULT}. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects options. */
  public static final class Builder {
    private long memoryBudget = UNSET;
    private long waitNanos;
    private long hostLimit = UNSET;
    private String directory;

    private Builder() {}

    /**
     * Spills early enough to stay within about this much of the backend's memory, besides the work
     * on the batch in hand. By default it is whatever {@code warpfold.memoryLimit} leaves free.
     */
    public Builder withMemoryBudget(long bytes) {
      memoryBudget = size(bytes, "the memory budget");
      return this;
    }

    /**
     * Waits up to this long for other threads to free memory, at each step that can neither spill
     * nor take fewer rows. By default such a step throws {@link OutOfMemoryException} at once, as
     * does one that could not fit even alone. {@link StreamingGroupBy#stopWaiting} ends the wait,
     * and an interrupt does not.
     */
    public Builder withMemoryWait(Duration longest) {
      if (Arguments.notNull(longest, "longest").isNegative()) {
        throw new IllegalArgumentException("the wait is " + longest + "; it must not be negative");
      }
      waitNanos = TimeUnit.NANOSECONDS.convert(longest);
      return this;
    }

    /**
     * Spills at most this much to host memory before it uses the disk. By default it shares {@code
     * warpfold.hostSpillLimit} with the others.
     */
    public Builder withHostLimit(long bytes) {
      hostLimit = size(bytes, "the host limit");
      return this;
    }

    /** Spills to this existing directory, rather than to {@code warpfold.spillDir}. */
    public Builder withDirectory(Path directory) {
      this.directory = Arguments.notNull(directory, "directory").toAbsolutePath().toString();
      return this;
    }

    /** Returns the options as they stand. */
    public SpillOptions build() {
      return new SpillOptions(this);
    }

    private static long size(long bytes, String name) {
      if (bytes < 0) {
        throw new IllegalArgumentException(name + " is " + bytes + "; it must not be negative");
      }
      return bytes;
    }
  }
}
