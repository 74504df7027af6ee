//! Columns that count.

use warpfold_core::column::check_size;
use warpfold_core::dtype::Family;
use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Result, invalid, unsupported};

/// For a decimal, `sequence` holds unscaled values.
pub fn sequence(
    backend: &dyn Backend,
    dtype: DType,
    sequence: Sequence,
    rows: usize,
) -> Result<Column> {
    check_size(rows, "rows")?;
    let element = dtype.element().filter(|_| dtype.family() != Family::Bool);
    let element = element.ok_or_else(|| unsupported!("sequence does not take {dtype}"))?;
    if element.is_float() != matches!(sequence, Sequence::Float { .. }) {
        return Err(invalid!("a sequence of {dtype} cannot be made from {sequence:?}"));
    }
    if rows == 0 {
        return Ok(Column::empty(dtype));
    }
    Ok(Column::fixed(dtype, backend.sequence(sequence, element, rows)?, None))
}
