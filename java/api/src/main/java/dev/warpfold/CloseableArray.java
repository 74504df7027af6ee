package dev.warpfold;

/**
 * Closes the elements of an array, of which any may be null. Use it to fill an array with results,
 * so that a failure half-way leaks nothing.
 *
 * @param <T> the type of the elements
 */
public final class CloseableArray<T extends AutoCloseable> implements AutoCloseable {
  private T[] array;

  private CloseableArray(T[] array) {
    this.array = array;
  }

  /** Takes charge of the array itself, not of a copy. */
  public static <T extends AutoCloseable> CloseableArray<T> wrap(T[] array) {
    return new CloseableArray<>(Arguments.notNull(array, "array"));
  }

  /** Returns the length of the array. */
  public synchronized int size() {
    return open().length;
  }

  /** Lends an element. */
  public synchronized T get(int index) {
    return open()[Arguments.index(index, size(), "index")];
  }

  /** Stores an element and returns it. The one that was there is not closed. */
  public synchronized T set(int index, T element) {
    open()[Arguments.index(index, size(), "index")] = element;
    return element;
  }

  /** Lends the array, which is null after {@link #release} or {@link #close()}. */
  public synchronized T[] getArray() {
    return array;
  }

  /** Gives the array back, so that {@link #close()} closes nothing. */
  public synchronized T[] release() {
    T[] released = array;
    array = null;
    return released;
  }

  /** Closes one element, and puts null in its place. */
  public synchronized void closeAt(int index) {
    T element = get(index);
    set(index, null);
    closeAll(null, element);
  }

  /**
   * Closes every element, even if some throw; the first failure is then thrown, with the others
   * suppressed. A second call does nothing.
   */
  @Override
  public void close() {
    close(null);
  }

  /**
   * Like {@link #close()}, and then throws an earlier failure, with those of closing suppressed. A
   * checked exception is wrapped in a {@link RuntimeException}.
   *
   * @param pendingError null if there is none
   */
  public void close(Exception pendingError) {
    T[] elements = release();
    closeAll(pendingError, elements == null ? new AutoCloseable[0] : elements);
  }

  private T[] open() {
    if (array == null) {
      throw new IllegalStateException("this CloseableArray is closed or released");
    }
    return array;
  }

  private static void closeAll(Exception pending, AutoCloseable... elements) {
    RuntimeException failure = unchecked(pending);
    for (AutoCloseable element : elements) {
      try {
        if (element != null) {
          element.close();
        }
      } catch (Exception e) {
        if (failure == null) {
          failure = unchecked(e);
        } else if (failure != e) {
          failure.addSuppressed(e);
        }
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  private static RuntimeException unchecked(Exception failure) {
    boolean isChecked = failure != null && !(failure instanceof RuntimeException);
    return isChecked ? new RuntimeException(failure) : (RuntimeException) failure;
  }
}
