//! Making masks, and putting them on results.

use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Result, Validity};

use crate::copying::concatenate;
use crate::derive::Derive;
use crate::gather::gather;
use crate::nested::masked_fields;
use crate::rows::ramp;
use crate::sequence::sequence;

fn bytes(backend: &dyn Backend, value: u8, count: usize) -> Result<Column> {
    sequence(backend, DType::UINT8, Sequence::Integer { first: value.into(), step: 0 }, count)
}

/// A mask in which the first `valid` of `rows` rows are valid.
pub(crate) fn valid_prefix(backend: &dyn Backend, valid: usize, rows: usize) -> Result<Validity> {
    let parts = [
        bytes(backend, u8::MAX, valid / 8)?,
        bytes(backend, (1 << (valid % 8)) - 1, 1)?,
        bytes(backend, 0, rows / 8 - valid / 8)?,
    ];
    Ok(Validity::new(concatenate(backend, &parts)?.row_buffer().clone()))
}

/// `rows` nulls of a column's full type.
pub(crate) fn nulls_like(backend: &dyn Backend, column: &Column, rows: usize) -> Result<Column> {
    let no_rows = ramp(backend, 0, 0, rows)?.with_validity(Some(valid_prefix(backend, 0, rows)?));
    gather(backend, &column.emptied(), &no_rows)
}

/// One row of BOOL8.
pub(crate) fn boolean(backend: &dyn Backend, value: bool) -> Result<Column> {
    Ok(bytes(backend, value.into(), 1)?.with_dtype(DType::BOOL8))
}

/// The column, null also where the mask says so.
pub(crate) fn masked(
    backend: &dyn Backend,
    column: Column,
    mask: Option<&Validity>,
) -> Result<Column> {
    let outer = Column::of_fields(column.rows(), vec![column], mask.cloned());
    Ok(masked_fields(backend, &outer)?.remove(0))
}
