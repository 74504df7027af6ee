package dev.warpfold;

/**
 * An aggregation defined in Java, for group-by, reduction and segmented reduction. Two {@code
 * hostUDF} aggregations are equal when their wrappers are.
 */
public abstract class HostUDFWrapper {
  /** For subclasses. */
  protected HostUDFWrapper() {}

  /**
   * Computes one row for each group. It is called once for each use, on the caller's thread, and
   * may use the rest of the API. With no groups it is still called, for the type of the result.
   * Whatever it throws reaches the caller unchanged.
   *
   * @return a column of any type, whose reference the library takes over
   * @throws CudfException unless it is overridden
   */
  protected ColumnVector aggregate(GroupedValues groups) {
    throw new CudfException("HOST_UDF " + getClass().getName() + " does not override aggregate");
  }
}
