package dev.warpfold;

/** The functions of strings and of timestamps of {@link ColumnView}. */
abstract class TextAndDates extends Choosable {
  /**
   * Tests whether all of each string matches a pattern, in which {@code _} stands for one character
   * and {@code %} for any number.
   *
   * @param escapeChar a character that makes the next stand for itself, or the empty string
   */
  public ColumnVector like(Scalar pattern, Scalar escapeChar) {
    byte[] text = NativeStrings.bytesOf(pattern, "pattern");
    byte[] escape = NativeStrings.bytesOf(escapeChar, "escapeChar");
    return derive(handle -> NativeStrings.like(handle, text, escape));
  }

  /** Tests whether each string starts with this one, which every string does if it is empty. */
  public ColumnVector startsWith(Scalar part) {
    byte[] text = NativeStrings.bytesOf(part, "part");
    return derive(handle -> NativeStrings.startsWith(handle, text));
  }

  /** Tests whether each string ends with this one, which every string does if it is empty. */
  public ColumnVector endsWith(Scalar part) {
    byte[] text = NativeStrings.bytesOf(part, "part");
    return derive(handle -> NativeStrings.endsWith(handle, text));
  }

  /** Tests whether each string contains this one, which every string does if it is empty. */
  public ColumnVector stringContains(Scalar part) {
    byte[] text = NativeStrings.bytesOf(part, "part");
    return derive(handle -> NativeStrings.contains(handle, text));
  }

  /** Returns a {@link #stringContains(Scalar)} for each of these strings. */
  public ColumnVector[] stringContains(ColumnView parts) {
    return NativeStrings.containsEach(this, Arguments.notNull(parts, "parts"));
  }

  /** Returns the INT32 number of characters in each string. A character is a code point. */
  public ColumnVector getCharLengths() {
    return derive(NativeStrings::charLengths);
  }

  /** Like {@link #substring(int, int)}, up to each string's end. */
  public ColumnVector substring(int start) {
    return substring(start, Integer.MAX_VALUE);
  }

  /**
   * Returns what characters there are from {@code start} up to {@code end}. Positions count from 0,
   * or from the end if they are negative.
   */
  public ColumnVector substring(int start, int end) {
    return derive(handle -> NativeStrings.substring(handle, start, end));
  }

  /**
   * Like {@link #substring(int, int)}, with integers for each row. Here a negative position is the
   * string's own start or end, and a null gives a null.
   */
  public ColumnVector substring(ColumnView start, ColumnView end) {
    Arguments.notNull(end, "end");
    return Arguments.notNull(start, "start").withHandle(starts -> end.withHandle(ends ->
        derive(handle -> NativeStrings.substringBy(handle, starts, ends))));
  }

  /** Returns the INT16 year of each timestamp in UTC. One past 32767 wraps. */
  public ColumnVector year() {
    return field(Field.YEAR);
  }

  /** Returns the INT16 month of each timestamp in UTC, from 1. */
  public ColumnVector month() {
    return field(Field.MONTH);
  }

  /** Returns the INT16 day of the month of each timestamp in UTC, from 1. */
  public ColumnVector day() {
    return field(Field.DAY);
  }

  /** Returns the INT16 hour of each timestamp in UTC. */
  public ColumnVector hour() {
    return field(Field.HOUR);
  }

  /** Returns the INT16 minute of the hour of each timestamp. */
  public ColumnVector minute() {
    return field(Field.MINUTE);
  }

  /** Returns the INT16 second of the minute of each timestamp. */
  public ColumnVector second() {
    return field(Field.SECOND);
  }

  private ColumnVector field(Field field) {
    return derive(handle -> NativeOperators.dateField(handle, field.ordinal()));
  }

  private enum Field { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND }
}
