//! Stable ordering of a table's rows.

use super::copying::gather_all;
use super::dictionary::KeyForm;
use super::{column_at, table_rows};
use crate::backend::SortKey;
use crate::{Backend, Column, DType, Result, invalid};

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
    let key = |by: &OrderBy| {
        Ok(SortKey {
            column: KeyForm::of(backend, column_at(table, by.column, "the order")?)?.column,
            descending: by.descending,
            nulls_first: by.null_smallest != by.descending,
        })
    };
    let keys = order.iter().map(key).collect::<Result<Vec<_>>>()?;
    if rows == 0 {
        return Ok(Column::empty(DType::INT32));
    }
    Ok(Column::fixed(DType::INT32, backend.sort_order(&keys)?, None))
}

pub fn order_by(backend: &dyn Backend, table: &[Column], order: &[OrderBy]) -> Result<Vec<Column>> {
    gather_all(backend, table, &sort_order(backend, table, order)?)
}

/// The order of the rows by every column, ascending with nulls last.
pub(super) fn ascending_order(backend: &dyn Backend, table: &[Column]) -> Result<Column> {
    sort_order(backend, table, &(0..table.len()).map(OrderBy::asc).collect::<Vec<_>>())
}
