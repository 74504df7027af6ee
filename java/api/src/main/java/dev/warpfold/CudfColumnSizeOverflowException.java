package dev.warpfold;

/** A result would hold more rows or bytes than a column can, or a count would not fit. */
public class CudfColumnSizeOverflowException extends CudfException {
  private static final long serialVersionUID = 1L;

  CudfColumnSizeOverflowException(String message) {
    super(message);
  }
}
