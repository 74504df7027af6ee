//! Stable ordering of a table's rows.

use warpfold_core::rows::SortKey;
use warpfold_core::{Backend, Column, DType, Result, invalid};

use crate::dictionary::KeyForm;
use crate::gather::gather_all;
use crate::nested::keys::{Comparison, flatten};
use crate::{column_at, table_rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OrderBy {
    pub column: usize,
    pub descending: bool,
    pub null_smallest: bool,
}

impl OrderBy {
    /// Ascending, with nulls last.
    pub const fn asc(column: usize) -> Self {
        Self { column, descending: false, null_smallest: false }
    }
}

/// The INT32 rows of the table in sorted order.
pub fn sort_order(backend: &dyn Backend, table: &[Column], order: &[OrderBy]) -> Result<Column> {
    let rows = table_rows(table)?;
    if order.is_empty() {
        return Err(invalid!("sorting needs at least one column to order by"));
    }
    let mut keys = Vec::with_capacity(order.len());
    for &OrderBy { column, descending, null_smallest } in order {
        let column = KeyForm::of(backend, column_at(table, column, "the order")?)?.column;
        let nulls_first = null_smallest != descending;
        for column in flatten(backend, &column, Comparison::of_keys(null_smallest))? {
            keys.push(SortKey { column, descending, nulls_first });
        }
    }
    if rows == 0 {
        return Ok(Column::empty(DType::INT32));
    }
    Ok(Column::fixed(DType::INT32, backend.sort_order(&keys)?, None))
}

pub fn order_by(backend: &dyn Backend, table: &[Column], order: &[OrderBy]) -> Result<Vec<Column>> {
    gather_all(backend, table, &sort_order(backend, table, order)?)
}

/// The order of the rows by every column, ascending with nulls last.
pub(crate) fn ascending_order(backend: &dyn Backend, table: &[Column]) -> Result<Column> {
    sort_order(backend, table, &(0..table.len()).map(OrderBy::asc).collect::<Vec<_>>())
}
