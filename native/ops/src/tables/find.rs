//! Finding the rows that pass a test.

use warpfold_core::expr::{Expr, Term, Type};
use warpfold_core::{Backend, Column, DType, Result};

use crate::evaluate::holds;
use crate::reading::read;
use crate::rows::set_rows;

/// INT32, ascending.
pub(super) fn rows_where(
    backend: &dyn Backend,
    table: &[Column],
    test: impl FnOnce(&[Expr]) -> Term,
) -> Result<Column> {
    if table[0].rows() == 0 {
        return Ok(Column::empty(DType::INT32));
    }
    let columns: Vec<_> = (0..table.len()).map(|index| Expr::stored(table, index)).collect();
    let passed = holds(backend, table, &Expr::of_term(Type::BOOLEAN, test(&columns)))?;
    set_rows(backend, &passed, table[0].rows())
}

pub(super) fn first_row_where(
    backend: &dyn Backend,
    table: &[Column],
    test: impl FnOnce(&[Expr]) -> Term,
) -> Result<Option<usize>> {
    let rows = rows_where(backend, table, test)?;
    match rows.rows() {
        0 => Ok(None),
        _ => Ok(Some(read::<u32>(backend, rows.row_buffer(), 0)? as usize)),
    }
}
