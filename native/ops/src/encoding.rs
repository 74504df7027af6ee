//! Making a dictionary of a column.

use std::sync::Arc;

use warpfold_core::fold::Keys;
use warpfold_core::{Backend, Buffer, Column, DType, Element, Layout, Result};

use crate::derive::Derive;
use crate::gather::gather;
use crate::ranks::rank_groups;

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
