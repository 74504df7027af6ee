package dev.warpfold.arrow;

/** The Arrow type that a column's strings are exported as, those in its lists and structs too. */
public enum StringFormat {
  /** Text. A string that is not UTF-8 throws {@link IllegalArgumentException}, naming its row. */
  UTF8,
  /** Any bytes. */
  BINARY
}
