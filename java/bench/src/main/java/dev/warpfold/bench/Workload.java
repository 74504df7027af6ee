package dev.warpfold.bench;

/** An operation whose inputs are already in the backend's memory. */
interface Workload<R extends AutoCloseable> extends AutoCloseable {
  /** Makes the public call that is timed. */
  R call();

  /** Throws {@link IllegalStateException} unless every row of the answer is right. */
  void check(R answer);

  /** Frees the inputs. */
  @Override
  void close();
}
