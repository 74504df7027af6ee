package dev.warpfold;

/** The GPU has failed in a way that leaves it unusable for the rest of the process. */
public class CudaFatalException extends CudaException {
  private static final long serialVersionUID = 1L;

  CudaFatalException(String message) {
    super(message);
  }
}
