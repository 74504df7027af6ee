package dev.warpfold;

/**
 * What happens when a total, a rounded value or a cast to a decimal does not fit its type.
 *
 * <p>A call that is given no mode follows the setting {@code warpfold.overflow}, which is {@code
 * throw} or {@code wrap}, and by default the first.
 */
public enum OverflowMode {
  /** The call throws {@link ArithmeticException}. Only the exact result has to fit. */
  THROW,
  /** The result keeps its low bits, as in cuDF. */
  WRAP
}
