//! Operations that move rows without computing on them.

use std::ops::Range;

use warpfold_core::column::check_size;
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Rules};
use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Result, invalid, unsupported};

use crate::derive::Derive;
use crate::dictionary::decode;
use crate::evaluate::{compute, scalar};
use crate::nested;
use crate::transfer::read;

/// Shares the column's data.
pub fn slice(backend: &dyn Backend, column: &Column, rows: Range<usize>) -> Result<Column> {
    if rows.start > rows.end || rows.end > column.rows() {
        let Range { start, end } = rows;
        return Err(invalid!(
            "rows {start} to {end} are not a range within 0 to {}",
            column.rows()
        ));
    }
    if rows.is_empty() {
        return Ok(column.emptied());
    }
    let len = rows.len();
    column.share_rows(rows, &|offsets| {
        Ok(read::<u32>(backend, offsets, 0)? as usize..read::<u32>(backend, offsets, len)? as usize)
    })
}

pub fn concatenate(backend: &dyn Backend, columns: &[Column]) -> Result<Column> {
    let first = columns.first().ok_or_else(|| invalid!("concatenate needs at least one column"))?;
    if let Some(at) = columns.iter().position(|column| !column.has_type_of(first)) {
        let (found, expected) = (columns[at].type_name(), first.type_name());
        return Err(invalid!("column {at} is {found} where column 0 is {expected}"));
    }
    check_size(columns.iter().map(Column::rows).sum(), "rows")?;
    let filled = columns.iter().filter(|column| column.rows() > 0);
    let parts = filled.map(|column| decode(backend, column)).collect::<Result<Vec<_>>>()?;
    check_size(parts.iter().map(Column::string_bytes).sum(), "string bytes")?;
    match parts[..] {
        [] => Ok(first.emptied()),
        _ if first.dtype().is_nested() => nested::copying::concatenate(backend, &parts),
        _ => backend.concatenate(&parts),
    }
}

/// [`warpfold_core::backend::Copying::gather`] for any `source`, and any number of `rows`.
pub fn gather(backend: &dyn Backend, source: &Column, rows: &Column) -> Result<Column> {
    if rows.rows() == 0 {
        return Ok(source.emptied());
    }
    match crate::dictionary::parts(source) {
        Some((indices, values)) => backend.gather(values, &backend.gather(&indices, rows)?),
        None if source.dtype().is_nested() => nested::copying::gather(backend, source, rows),
        None => backend.gather(source, rows),
    }
}

/// [`gather`] of each column.
pub fn gather_all(backend: &dyn Backend, table: &[Column], rows: &Column) -> Result<Vec<Column>> {
    table.iter().map(|column| gather(backend, column, rows)).collect()
}

/// `rows` copies of a one-row column.
pub fn repeat(backend: &dyn Backend, value: &Column, rows: usize) -> Result<Column> {
    check_one_row(value)?;
    let zeros = sequence(backend, DType::INT32, Sequence::Integer { first: 0, step: 0 }, rows)?;
    gather(backend, value, &zeros)
}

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

/// Puts the value of a one-row column in place of each null.
pub fn replace_nulls(backend: &dyn Backend, column: &Column, value: &Column) -> Result<Column> {
    nested::refuse("replaceNulls", column)?;
    check_one_row(value)?;
    if value.dtype() != column.dtype() {
        return Err(invalid!(
            "the replacement is {}; the column is {}",
            value.dtype(),
            column.dtype()
        ));
    }
    if column.validity().is_none() {
        return decode(backend, column);
    }
    let value = scalar(backend, value)?;
    compute(backend, std::slice::from_ref(column), |of| {
        Expr::coalesce(&[of[0].clone(), value], &Rules::default())
    })
}

fn check_one_row(value: &Column) -> Result<()> {
    match value.rows() {
        1 => Ok(()),
        rows => Err(invalid!("the value has {rows} rows; it must have one")),
    }
}
