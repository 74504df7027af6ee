package dev.warpfold;

/** The parent of every failure of the library that is not a malformed argument or a misuse. */
public class WarpfoldException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  WarpfoldException(String message) {
    super(message);
  }

  WarpfoldException(String message, Throwable cause) {
    super(message, cause);
  }
}
