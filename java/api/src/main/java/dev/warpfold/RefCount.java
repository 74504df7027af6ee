package dev.warpfold;

import java.util.concurrent.atomic.AtomicInteger;

/** A thread-safe reference count that starts at one and stays at zero once it gets there. */
final class RefCount {
  private final AtomicInteger count = new AtomicInteger(1);
  private final String owner;

  RefCount(String owner) {
    this.owner = owner;
  }

  int get() {
    return count.get();
  }

  void checkOpen() {
    if (count.get() == 0) {
      throw closed();
    }
  }

  void retain() {
    if (addIfOpen(1) == 0) {
      throw closed();
    }
  }

  /** Returns true to the one caller that dropped the last reference. */
  boolean release() {
    int before = addIfOpen(-1);
    if (before == 0) {
      throw new IllegalStateException("this " + owner + " was closed too many times");
    }
    return before == 1;
  }

  IllegalStateException closed() {
    return new IllegalStateException("this " + owner + " is closed");
  }

  private int addIfOpen(int change) {
    int before;
    do {
      before = count.get();
    } while (before != 0 && !count.compareAndSet(before, Math.addExact(before, change)));
    return before;
  }
}
