package dev.warpfold.query;

import dev.warpfold.Table;
import java.io.IOException;

/** Feeds a query with batches, on the thread that runs it. */
@FunctionalInterface
public interface BatchSource {
  /**
   * Returns the next batch, which the query closes, or null after the last. The query may keep the
   * batch's memory until it ends, and its result may share it.
   */
  Table next() throws IOException;
}
