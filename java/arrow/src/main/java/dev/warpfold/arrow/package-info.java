/**
 * Moves columns, tables and streams of tables between warpfold and Apache Arrow, through the C Data
 * Interface. Start at {@link dev.warpfold.arrow.ArrowImport} or {@link
 * dev.warpfold.arrow.ArrowExport}.
 *
 * <p>On the CPU backend the two sides share every buffer whose layout is the same, so neither may
 * write to one while the other holds it. Either side may be closed first.
 */
package dev.warpfold.arrow;
