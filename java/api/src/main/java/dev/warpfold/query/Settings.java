package dev.warpfold.query;

import java.util.List;
import java.util.function.Consumer;

/** What a query has besides its source and steps. It is not changed once a query holds it. */
final class Settings {
  /** Null for UTC. */
  List<Object> zone;

  /** Negative for none. */
  long memoryLimit = -1;

  boolean reproducibleSums;
  ProgressListener listener;

  /** Returns a changed copy. */
  Settings with(Consumer<Settings> change) {
    Settings copy = new Settings();
    copy.zone = zone;
    copy.memoryLimit = memoryLimit;
    copy.reproducibleSums = reproducibleSums;
    copy.listener = listener;
    change.accept(copy);
    return copy;
  }
}
