package dev.warpfold;

/** A {@link RollingAggregation}, the column that it reads, and its window. */
public final class AggregationOverWindow extends AggregationOnColumn {
  private final WindowOptions windowOptions;

  AggregationOverWindow(AggregationOnColumn of, WindowOptions windowOptions) {
    super(of.spec, of.columnIndex, of.secondIndex);
    this.windowOptions = Arguments.notNull(windowOptions, "windowOptions");
  }

  /** Lends the options, which stay their creator's to close. */
  public WindowOptions getWindowOptions() {
    return windowOptions;
  }

  @Override
  public boolean equals(Object other) {
    return super.equals(other)
        && windowOptions.equals(((AggregationOverWindow) other).windowOptions);
  }

  @Override
  public int hashCode() {
    return 31 * super.hashCode() + windowOptions.hashCode();
  }

  @Override
  public String toString() {
    return super.toString() + " over " + windowOptions;
  }
}
