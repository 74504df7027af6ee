package dev.warpfold.query;

import dev.warpfold.Table;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** A running query, which gives its result a batch at a time. Close it to free what it holds. */
public final class ResultBatches implements AutoCloseable {
  private final long handle;
  private final List<Field> schema;
  private final List<BatchSource> inputs;
  private final ProgressListener listener;
  private final Consumer<String> onReport;
  private final Runnable release;
  private final AtomicBoolean closed = new AtomicBoolean();
  private long reportedRows = -1;

  /** Set once a batch of the input may have been lost. */
  private boolean inputFailed;

  ResultBatches(long handle, List<Field> schema, List<BatchSource> inputs,
      ProgressListener listener, Consumer<String> onReport) {
    this.handle = handle;
    this.schema = schema;
    this.inputs = inputs;
    this.listener = listener;
    this.onReport = onReport;
    this.release = Access.guard(this, handle, NativePlans::release);
  }

  /**
   * Runs the query as far as its next batch, which the caller closes. Returns null after the last.
   *
   * @throws CancellationException if the query is cancelled or this thread is interrupted, which it
   *     then still is
   */
  public synchronized NamedTable next() {
    if (inputFailed) {
      throw new IllegalStateException("this query's source has failed");
    }
    try {
      while (true) {
        if (Thread.currentThread().isInterrupted()) {
          cancel();
        }
        long[] words = NativePlans.next(handle);
        if (words.length > 1) {
          return afterProgress(new NamedTable(schema, Access.adopt(words)));
        }
        reportProgress();
        if (words[0] == NativePlans.DONE) {
          onReport.accept(NativePlans.report(handle));
          return null;
        } else if (words[0] == NativePlans.INPUT) {
          feed();
        }
      }
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private NamedTable afterProgress(NamedTable batch) {
    try {
      reportProgress();
      return batch;
    } catch (RuntimeException | Error failure) {
      batch.close();
      throw failure;
    }
  }

  private void reportProgress() {
    if (listener != null) {
      long[] progress = NativePlans.progress(handle);
      if (progress[0] != reportedRows) {
        reportedRows = progress[0];
        listener.onProgress(progress[0], progress[1]);
      }
    }
  }

  private void feed() {
    inputFailed = true;
    try (Table batch = inputs.get(NativePlans.wantedInput(handle)).next()) {
      NativePlans.push(handle, Access.handles(batch));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    inputFailed = false;
  }

  /** Stops the query, from any thread. The call in progress, or else the next, throws. */
  public void cancel() {
    try {
      NativePlans.cancel(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Stops the query if it is running. The batches that it gave stay usable. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      try {
        NativePlans.cancel(handle);
        onReport.accept(NativePlans.report(handle));
      } finally {
        release.run();
        Reference.reachabilityFence(this);
      }
    }
  }
}
