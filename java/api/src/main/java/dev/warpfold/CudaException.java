package dev.warpfold;

/** The GPU, its driver or the kernel compiler is missing or has failed. */
public class CudaException extends WarpfoldException {
  private static final long serialVersionUID = 1L;

  CudaException(String message) {
    super(message);
  }
}
