//! How operations see through a dictionary.

use warpfold_core::dtype::Family;
use warpfold_core::fold::Keys;
use warpfold_core::{Backend, Column, Result};

use crate::derive::parts;
use crate::gather::gather;

/// The column itself, unless it is a dictionary.
pub fn decode(backend: &dyn Backend, column: &Column) -> Result<Column> {
    match parts(column) {
        Some((indices, values)) => gather(backend, values, &indices),
        None => Ok(column.clone()),
    }
}

/// The column itself, unless it holds indices into `values`.
pub(crate) fn look_up(
    backend: &dyn Backend,
    column: Column,
    values: Option<&Column>,
) -> Result<Column> {
    match values {
        Some(values) => gather(backend, values, &column),
        None => Ok(column),
    }
}

/// A plain column that groups and sorts as the given one does.
pub(crate) struct KeyForm {
    pub column: Column,
    /// Set when `column` holds indices into these values.
    pub values: Option<Column>,
}

impl KeyForm {
    pub fn of(backend: &dyn Backend, column: &Column) -> Result<Self> {
        match parts(column) {
            Some((indices, values)) if !has_equal_keys(backend, values)? => {
                Ok(Self { column: indices, values: Some(values.clone()) })
            }
            _ => Ok(Self { column: decode(backend, column)?, values: None }),
        }
    }
}

/// What [`KeyForm::of`] allocates.
pub(crate) fn key_form_bytes(backend: &dyn Backend, column: &Column) -> Result<usize> {
    Ok(match (parts(column), column.dtype().element()) {
        (Some((_, values)), Some(element)) if has_equal_keys(backend, values)? => {
            column.rows() * element.width()
        }
        _ => 0,
    })
}

/// Two zeros, or two NaNs, are distinct values and one key.
fn has_equal_keys(backend: &dyn Backend, values: &Column) -> Result<bool> {
    if values.dtype().family() != Family::Float || values.rows() < 2 {
        return Ok(false);
    }
    let keys = Keys { columns: std::slice::from_ref(values), dropping: 0 };
    Ok(backend.group_ids(keys)?.representatives.rows() < values.rows())
}
