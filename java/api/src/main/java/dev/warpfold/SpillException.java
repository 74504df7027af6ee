package dev.warpfold;

/** A spill file could not be made, written or read: for example, the disk is full. */
public class SpillException extends WarpfoldException {
  private static final long serialVersionUID = 1L;

  SpillException(String message) {
    super(message);
  }
}
