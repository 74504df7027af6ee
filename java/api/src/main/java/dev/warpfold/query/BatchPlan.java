package dev.warpfold.query;

import dev.warpfold.Table;
import java.lang.ref.Reference;
import java.time.ZoneId;
import java.util.List;

/**
 * A plan that runs over one table at a time. It serves the Spark plugin of the same release, and
 * may change in any other. Programs use {@link Query}.
 */
public final class BatchPlan {
  private final byte[] plan;

  /** Takes the source and the steps as the nodes that the native library reads. */
  public BatchPlan(List<?> source, ZoneId zone, List<?> steps) {
    plan = Wire.write(Wire.join(Wire.node("query", Zones.of(zone), source), steps));
  }

  /** Returns the whole result, which the caller closes. */
  public Table run(Table source) {
    long running = NativePlans.create(plan, Access.handles(source), -1, false, true, null, false);
    try {
      long[] words;
      do {
        words = NativePlans.next(running);
      } while (words.length == 1 && words[0] != NativePlans.DONE);
      return Access.adopt(words);
    } finally {
      NativePlans.release(running);
      Reference.reachabilityFence(source);
    }
  }
}
