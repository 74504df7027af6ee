//! Dictionary encoding, and how other operations see through it.

use std::sync::Arc;

use warpfold_core::dtype::Family;
use warpfold_core::fold::Keys;
use warpfold_core::{Backend, Buffer, Column, DType, Element, Layout, Result};

use crate::copying::gather;
use crate::derive::Derive;
use crate::sort::rank_groups;

pub fn encode(backend: &dyn Backend, column: &Column) -> Result<Column> {
    crate::nested::refuse("dictionaryEncode", column)?;
    if column.is_dictionary() {
        return Ok(column.clone());
    }
    let (indices, values) = match column.rows() {
        0 => (Buffer::default(), column.clone()),
        _ => indices_and_values(backend, column)?,
    };
    let layout = Layout::Dictionary { indices, values: Arc::new(values) };
    // SAFETY: each valid row's index is the rank of its value among the distinct ones.
    Ok(unsafe { Column::new(column.dtype(), column.rows(), layout, column.validity().cloned()) })
}

fn indices_and_values(backend: &dyn Backend, column: &Column) -> Result<(Buffer, Column)> {
    // Floats are grouped by their bits: as values, -0.0 and +0.0 must stay apart.
    let key = match column.dtype().element() {
        Some(Element::F32) => column.with_values(DType::INT32, column.row_buffer().clone()),
        Some(Element::F64) => column.with_values(DType::INT64, column.row_buffer().clone()),
        _ => column.clone(),
    };
    let groups = backend.group_ids(Keys { columns: &[key], dropping: 1 })?;
    let distinct = gather(backend, column, &groups.representatives)?.with_validity(None);

    let ids = column.with_values(DType::INT32, groups.ids.row_buffer().clone());
    let (indices, order) = rank_groups(backend, &ids, std::slice::from_ref(&distinct), false)?;
    Ok((indices.row_buffer().clone(), gather(backend, &distinct, &order)?))
}

/// A dictionary's INT32 indices, with its nulls, and its values.
pub(crate) fn parts(column: &Column) -> Option<(Column, &Column)> {
    match column.layout() {
        Layout::Dictionary { indices, values } => {
            Some((column.with_values(DType::INT32, indices.clone()), values))
        }
        _ => None,
    }
}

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
