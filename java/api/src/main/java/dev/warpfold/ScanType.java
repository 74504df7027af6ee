package dev.warpfold;

/** Whether a row is part of its own running result. */
public enum ScanType {
  /** A row's result takes in the row itself. */
  INCLUSIVE,
  /** A row's result is that of the rows before it. The first is 0, 1 or the type's far end. */
  EXCLUSIVE
}
