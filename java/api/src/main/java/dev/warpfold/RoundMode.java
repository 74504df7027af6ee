package dev.warpfold;

/** Where a value half-way between two candidates goes. */
public enum RoundMode {
  /** Away from zero. */
  HALF_UP,
  /** To the candidate whose last digit is even. */
  HALF_EVEN
}
