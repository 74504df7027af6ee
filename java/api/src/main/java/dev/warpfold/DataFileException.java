package dev.warpfold;

/** A data file is missing or damaged, or cannot be read or written. The message names it. */
public class DataFileException extends CudfException {
  private static final long serialVersionUID = 1L;

  DataFileException(String message) {
    super(message);
  }
}
