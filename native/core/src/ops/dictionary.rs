//! Dictionary encoding, and how other operations see through it.

use std::sync::Arc;

use super::copying::gather;
use super::sort::ascending_order;
use crate::dtype::Family;
use crate::fold::Keys;
use crate::{Backend, Buffer, Column, DType, Element, Layout, Result};

pub fn encode(backend: &dyn Backend, column: &Column) -> Result<Column> {
    super::nested::refuse("dictionaryEncode", column)?;
    if column.is_dictionary() {
        return Ok(column.clone());
    }
    let (indices, values) = match column.rows() {
        0 => (Buffer::default(), column.clone()),
        _ => indices_and_values(backend, column)?,
    };
    let layout = Layout::Dictionary { indices, values: Arc::new(values) };
    Ok(Column::new(column.dtype(), column.rows(), layout, column.validity().cloned()))
}

fn indices_and_values(backend: &dyn Backend, column: &Column) -> Result<(Buffer, Column)> {
    // Floats are grouped by their bits: as values, -0.0 and +0.0 must stay apart.
    let key = match column.dtype().element() {
        Some(Element::F32) => column.with_values(DType::INT32, column.row_buffer().clone()),
        Some(Element::F64) => column.with_values(DType::INT64, column.row_buffer().clone()),
        _ => column.clone(),
    };
    let groups = backend.group_ids(Keys { columns: &[key], drop_nulls: true })?;
    let distinct = gather(backend, column, &groups.representatives)?;
    let distinct = Column::new(distinct.dtype(), distinct.rows(), distinct.layout().clone(), None);
    let order = ascending_order(backend, std::slice::from_ref(&distinct))?;
    let rank_of_group = ascending_order(backend, std::slice::from_ref(&order))?;
    let ids = column.with_values(DType::INT32, groups.ids.row_buffer().clone());
    let indices = backend.gather(&rank_of_group, &ids)?;
    Ok((indices.row_buffer().clone(), gather(backend, &distinct, &order)?))
}

/// A dictionary's INT32 indices, with its nulls, and its values.
pub(super) fn parts(column: &Column) -> Option<(Column, &Column)> {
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
pub(super) fn look_up(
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
pub(super) struct KeyForm {
    pub column: Column,
    /// Set when `column` holds indices into these values.
    pub values: Option<Column>,
}

impl KeyForm {
    pub fn of(backend: &dyn Backend, column: &Column) -> Result<Self> {
        match parts(column) {
            // Distinct floats can be equal as keys, so their indices will not do.
            Some((indices, values)) if column.dtype().family() != Family::Float => {
                Ok(Self { column: indices, values: Some(values.clone()) })
            }
            _ => Ok(Self { column: decode(backend, column)?, values: None }),
        }
    }
}
