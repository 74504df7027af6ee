/**
 * Aggregation and rounding of columns, on an NVIDIA GPU or on the CPU, with cuDF's Java signatures.
 *
 * <p>The caller closes whatever a method returns, except {@link dev.warpfold.Table#getColumn},
 * which lends. Each {@code close} drops one reference; one too many throws {@link
 * IllegalStateException}, as does any use after the last. Columns never change once built, so
 * threads may share them.
 *
 * <p>A malformed argument, null included, is an {@link IllegalArgumentException}. Failures of an
 * operation extend {@link dev.warpfold.WarpfoldException}.
 */
package dev.warpfold;
