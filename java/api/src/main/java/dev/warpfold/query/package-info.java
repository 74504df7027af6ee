/**
 * Queries over named columns. Start at {@link dev.warpfold.query.Query}, with a static import of
 * {@link dev.warpfold.query.Expr}.
 */
package dev.warpfold.query;
