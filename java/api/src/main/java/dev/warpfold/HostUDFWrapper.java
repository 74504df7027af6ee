package dev.warpfold;

/**
 * The base class of aggregations defined in Java. Two {@code hostUDF} aggregations are equal when
 * their wrappers are.
 */
public abstract class HostUDFWrapper {
  /** For subclasses. */
  protected HostUDFWrapper() {}
}
