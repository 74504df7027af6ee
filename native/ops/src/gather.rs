//! Copying rows by their numbers.

use warpfold_core::{Backend, Column, DType, Layout, Result};

use crate::derive::{Derive, parts};
use crate::elementwise::nulls_of;

/// [`warpfold_core::backend::Copying::gather`] for any `source`, and any number of `rows`.
pub fn gather(backend: &dyn Backend, source: &Column, rows: &Column) -> Result<Column> {
    if rows.rows() == 0 {
        return Ok(source.emptied());
    }
    match parts(source) {
        Some((indices, values)) => backend.gather(values, &backend.gather(&indices, rows)?),
        None if source.dtype().is_nested() => gather_nested(backend, source, rows),
        None => backend.gather(source, rows),
    }
}

/// As [`gather`], but a dictionary stays one.
pub fn gather_encoded(backend: &dyn Backend, source: &Column, rows: &Column) -> Result<Column> {
    match parts(source) {
        Some((indices, _)) => Ok(with_indices(source, gather(backend, &indices, rows)?)),
        None => gather(backend, source, rows),
    }
}

/// A dictionary with other rows: `moved` were taken from its own indices, with their nulls.
pub(crate) fn with_indices(dictionary: &Column, moved: Column) -> Column {
    let Layout::Dictionary { values, .. } = dictionary.layout() else { return moved };
    let layout = Layout::Dictionary { indices: moved.row_buffer().clone(), values: values.clone() };
    // SAFETY: each valid row holds an index that was valid for these values before it was moved.
    unsafe { Column::new(dictionary.dtype(), moved.rows(), layout, moved.validity().cloned()) }
}

/// [`gather`] of each column.
pub fn gather_all(backend: &dyn Backend, table: &[Column], rows: &Column) -> Result<Vec<Column>> {
    table.iter().map(|column| gather(backend, column, rows)).collect()
}

/// `rows` is not empty.
fn gather_nested(backend: &dyn Backend, source: &Column, rows: &Column) -> Result<Column> {
    let validity = match source.validity() {
        Some(_) => backend.gather(&nulls_of(backend, source)?, rows)?.validity().cloned(),
        None => rows.validity().cloned(),
    };
    let children = source.stored_children();
    if source.dtype() == DType::STRUCT {
        let fields = gather_all(backend, children, rows)?;
        return Ok(Column::of_fields(rows.rows(), fields, validity));
    }
    let lists = backend.gather_lists(source, rows)?;
    let element_rows = Column::fixed(DType::INT32, lists.element_rows, None);
    let elements = gather(backend, &children[0], &element_rows)?;
    Ok(Column::of_elements(lists.offsets, elements, validity))
}
