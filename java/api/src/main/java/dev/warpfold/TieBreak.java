package dev.warpfold;

/** Which of equally good candidates wins: by row in minBy and maxBy, and by value in mode. */
public enum TieBreak {
  /** The lowest row, or the smallest value. */
  FIRST,
  /** The highest row, or the greatest value. */
  LAST
}
