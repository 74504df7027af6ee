//! Computing expressions over a table, in one pass.

mod bind;
mod hoist;
mod results;
mod run;

use warpfold_core::expr::{Expr, Form, Lane, Output, Term, Type};
use warpfold_core::{Backend, Column, DType, Result, Validity, invalid, unsupported};

use self::bind::Bound;
use self::results::Results;
use crate::table_rows;
use crate::transfer::{Part, export};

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

/// The one row of a flat column, as a literal.
pub fn scalar(backend: &dyn Backend, column: &Column) -> Result<Expr> {
    let ty = Type::of(column);
    if column.rows() != 1 {
        return Err(invalid!("the value has {} rows; it must have one", column.rows()));
    }
    if column.dtype().is_nested() {
        return Err(unsupported!("{} cannot be a literal", column.type_name()));
    }
    let (mut bytes, mut is_valid) = (Vec::new(), true);
    export(backend, column, &mut |part, _, chunk| {
        match part {
            Part::Values => bytes.extend(chunk),
            Part::Validity => is_valid = chunk[0] & 1 == 1,
            Part::Offsets => {}
        }
        Ok(())
    })?;
    match column.dtype() {
        _ if !is_valid => Expr::null(&ty),
        DType::STRING => Ok(Expr::binary(&bytes)?.with_type(ty)),
        DType::FLOAT32 => Ok(Expr::float(bytemuck::pod_read_unaligned(&bytes))),
        DType::FLOAT64 => Ok(Expr::double(bytemuck::pod_read_unaligned(&bytes))),
        dtype => {
            let is_signed = dtype.element().is_some_and(|element| !element.is_unsigned());
            let is_negative = is_signed && bytes.last().is_some_and(|&top| top >= 0x80);
            bytes.resize(size_of::<i128>(), if is_negative { 0xFF } else { 0 });
            Expr::integer(bytemuck::pod_read_unaligned(&bytes), &ty)
        }
    }
}
