package dev.warpfold;

/** An operation does not take this type, or a kind is not available in this context. */
public class CudfException extends WarpfoldException {
  private static final long serialVersionUID = 1L;

  CudfException(String message) {
    super(message);
  }
}
