//! Putting columns end to end.

use std::borrow::Cow;

use warpfold_core::column::check_size;
use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Result, Validity, invalid};

use crate::derive::Derive;
use crate::dictionary::decode;
use crate::gather::gather;
use crate::nested::{child, offsets_from_zero};
use crate::sequence::sequence;

pub fn concatenate(backend: &dyn Backend, columns: &[Column]) -> Result<Column> {
    let first = columns.first().ok_or_else(|| invalid!("concatenate needs at least one column"))?;
    if let Some(at) = columns.iter().position(|column| !column.has_type_of(first)) {
        let (found, expected) = (columns[at].type_name(), first.type_name());
        return Err(invalid!("column {at} is {found} where column 0 is {expected}"));
    }
    check_size(columns.iter().map(Column::rows).sum(), "rows")?;
    // With thousands of small columns, copying their handles would take longer than their data.
    let is_ready = |column: &Column| column.rows() > 0 && !column.is_dictionary();
    let parts: Cow<[Column]> = if columns.iter().all(is_ready) {
        columns.into()
    } else {
        let filled = columns.iter().filter(|column| column.rows() > 0);
        filled.map(|column| decode(backend, column)).collect::<Result<_>>()?
    };
    check_size(parts.iter().map(Column::string_bytes).sum(), "string bytes")?;
    match parts[..] {
        [] => Ok(first.emptied()),
        _ if first.dtype().is_nested() => concatenate_nested(backend, &parts),
        _ => backend.concatenate(&parts),
    }
}

/// `rows` copies of a one-row column.
pub fn repeat(backend: &dyn Backend, value: &Column, rows: usize) -> Result<Column> {
    check_one_row(value)?;
    let zeros = sequence(backend, DType::INT32, Sequence::Integer { first: 0, step: 0 }, rows)?;
    gather(backend, value, &zeros)
}

pub(crate) fn check_one_row(value: &Column) -> Result<()> {
    match value.rows() {
        1 => Ok(()),
        rows => Err(invalid!("the value has {rows} rows; it must have one")),
    }
}

/// One or more columns of one type, none empty, whose rows fit.
fn concatenate_nested(backend: &dyn Backend, parts: &[Column]) -> Result<Column> {
    let join_child = |at: usize| {
        let pieces = parts.iter().map(|part| child(backend, part, at));
        concatenate(backend, &pieces.collect::<Result<Vec<_>>>()?)
    };
    let validity = join_masks(backend, parts)?;
    if parts[0].dtype() == DType::STRUCT {
        let fields =
            (0..parts[0].stored_children().len()).map(join_child).collect::<Result<_>>()?;
        return Ok(Column::of_fields(parts.iter().map(Column::rows).sum(), fields, validity));
    }
    check_size(parts.iter().map(|part| part.span().len()).sum(), "list elements")?;
    Ok(Column::of_elements(backend.join_offsets(parts)?, join_child(0)?, validity))
}

/// The same rows with this level's mask and offsets starting at zero, and only their own elements.
pub(crate) fn compact_nested(backend: &dyn Backend, column: &Column) -> Result<Column> {
    let validity = match column.validity() {
        Some(mask) if mask.offset() != 0 => join_masks(backend, std::slice::from_ref(column))?,
        mask => mask.cloned(),
    };
    if column.dtype() == DType::STRUCT || column.rows() == 0 {
        return Ok(column.with_validity(validity));
    }
    let offsets = offsets_from_zero(backend, column)?;
    Ok(Column::of_elements(offsets, child(backend, column, 0)?, validity))
}

fn join_masks(backend: &dyn Backend, parts: &[Column]) -> Result<Option<Validity>> {
    if parts.iter().all(|part| part.validity().is_none()) {
        return Ok(None);
    }
    // Only the masks matter, so all the parts share one buffer of values.
    let most_rows = parts.iter().map(Column::rows).fold(0, usize::max);
    let zeros = sequence(backend, DType::INT8, Sequence::Integer { first: 0, step: 0 }, most_rows)?;
    let masked =
        |part: &Column| part.with_values(DType::INT8, zeros.row_buffer().slice(0, part.rows()));
    let nulls: Vec<_> = parts.iter().map(masked).collect();
    Ok(backend.concatenate(&nulls)?.validity().cloned())
}
