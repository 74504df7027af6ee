package dev.warpfold.query;

import dev.warpfold.Table;
import java.lang.ref.Reference;
import java.util.List;

/**
 * The build side of a broadcast join, whose index is built once for any number of plans on any
 * threads. It serves the Spark plugin of the same release, and may change in any other. Programs
 * use {@link Query}.
 */
public final class SharedTable implements AutoCloseable {
  private final long handle;
  private final Runnable release;

  /** Takes the source as the node that the native library reads. The caller closes the rows. */
  public SharedTable(List<?> source, Table rows, List<String> keys, boolean nullsEqual) {
    Access.requireBackend();
    byte[] request = Wire.write(Wire.join(Wire.node("share", source, nullsEqual), keys));
    try {
      handle = NativePlans.share(request, Access.handles(rows));
    } finally {
      Reference.reachabilityFence(rows);
    }
    release = Access.guard(this, handle, NativePlans::unshare);
  }

  /** Returns the node that stands for it as a source, for as long as it is open. */
  public List<Object> node() {
    return Wire.node("shared", handle);
  }

  /** Returns about how much of the backend's memory its rows and its index take. */
  public long bytes() {
    try {
      return NativePlans.sharedBytes(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Frees it, once the plans that have started with it have ended. */
  @Override
  public void close() {
    release.run();
  }
}
