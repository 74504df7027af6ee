package dev.warpfold;

/** The backend's memory, or {@code warpfold.memoryLimit}, ran out. Inputs stay usable. */
public class OutOfMemoryException extends WarpfoldException {
  private static final long serialVersionUID = 1L;

  OutOfMemoryException(String message) {
    super(message);
  }
}
