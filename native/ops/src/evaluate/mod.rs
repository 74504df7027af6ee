//! Computing expressions over a table, in one pass.

mod bind;
mod hoist;
mod results;
mod run;

use warpfold_core::expr::{Expr, Form, Lane, Output, Term, Type};
use warpfold_core::{Backend, Column, Result, Validity, invalid};

use self::bind::Bound;
use self::results::Results;
use crate::table_rows;

/// A column for each expression; none is a dictionary. Fails at the lowest row that has an error.
pub fn evaluate(backend: &dyn Backend, table: &[Column], exprs: &[Expr]) -> Result<Vec<Column>> {
    let rows = table_rows(table)?;
    let first_error = |later: Term, expr: &Expr| {
        expr.clone().with_error(later).after(expr.error()).error().clone()
    };
    let mut roots = vec![exprs.iter().rev().fold(Term::constant(Lane::I32, 0), first_error)];
    exprs.iter().for_each(|expr| results::list_terms(expr, &mut roots));
    let bound = Bound::new(backend, table, &roots)?;
    let results = Results::new(table, &bound, exprs)?;
    let columns = run::run(backend, &results.outputs, &bound.terms[0], rows)?;
    Ok(results.assemble(&columns, rows))
}

/// The one expression that `make` builds from all the columns of a table.
pub fn compute(
    backend: &dyn Backend,
    table: &[Column],
    make: impl FnOnce(&[Expr]) -> Result<Expr>,
) -> Result<Column> {
    let columns: Vec<_> = (0..table.len()).map(|index| Expr::stored(table, index)).collect();
    Ok(evaluate(backend, table, &[make(&columns)?])?.remove(0))
}

/// A set bit for each row at which a boolean is valid and true.
pub fn holds(backend: &dyn Backend, table: &[Column], predicate: &Expr) -> Result<Validity> {
    if *predicate.ty() != Type::BOOLEAN {
        return Err(invalid!("the condition {predicate} is {}; it must be BOOL8", predicate.ty()));
    }
    let rows = table_rows(table)?;
    let bound = Bound::new(backend, table, &[predicate.error().clone(), predicate.holds()])?;
    let outputs = [Output::new(Form::Bits, bound.terms[1].clone())];
    let bits = run::run(backend, &outputs, &bound.terms[0], rows)?;
    Ok(Validity::new(bits[0].row_buffer().clone()))
}
