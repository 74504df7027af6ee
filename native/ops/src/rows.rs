//! Picking rows: by number, by a mask, and within segments.

use warpfold_core::column::check_size;
use warpfold_core::dtype::Family;
use warpfold_core::expr::Expr;
use warpfold_core::rows::{Among, Sequence};
use warpfold_core::{Backend, Column, DType, Layout, Result, Segments, Validity, invalid};

use crate::derive::Derive;
use crate::dictionary::decode;
use crate::evaluate::holds;
use crate::gather::gather_all;
use crate::sequence::sequence;
use crate::{column_at, gather, table_rows};

/// Row `i` of the result is row `indices[i]` of the table. A negative index counts from the end;
/// one that is null or out of range gives nulls.
pub fn gather(backend: &dyn Backend, table: &[Column], indices: &Column) -> Result<Vec<Column>> {
    let rows = table_rows(table)?;
    if indices.dtype().family() != Family::Integer {
        return Err(invalid!("the rows to gather are {}; use integers", indices.type_name()));
    }
    gather_all(backend, table, &locate(backend, &decode(backend, indices)?, Among::Rows(rows))?)
}

/// The rows of the table at which the BOOL8 `mask` is valid and true, in order.
pub fn filter(backend: &dyn Backend, table: &[Column], mask: &Column) -> Result<Vec<Column>> {
    check_mask(mask, table_rows(table)?)?;
    select(backend, table, &true_rows(backend, mask)?)
}

pub(crate) fn check_mask(mask: &Column, rows: usize) -> Result<()> {
    if mask.dtype() != DType::BOOL8 {
        return Err(invalid!("the mask is {}; it must be BOOL8", mask.type_name()));
    }
    if mask.rows() != rows {
        return Err(invalid!("the mask has {} rows where the table has {rows}", mask.rows()));
    }
    Ok(())
}

/// A set bit for each row of a BOOL8 column that is valid and true.
pub(crate) fn true_rows(backend: &dyn Backend, mask: &Column) -> Result<Validity> {
    let mask = std::slice::from_ref(mask);
    holds(backend, mask, &Expr::stored(mask, 0))
}

/// The rows of the table at which a boolean is valid and true, in order.
pub fn filter_by(backend: &dyn Backend, table: &[Column], predicate: &Expr) -> Result<Vec<Column>> {
    select(backend, table, &holds(backend, table, predicate)?)
}

/// As [`filter_by`], for only these of the table's columns.
pub fn filter_columns(
    backend: &dyn Backend,
    table: &[Column],
    predicate: &Expr,
    columns: &[usize],
) -> Result<Vec<Column>> {
    let kept = holds(backend, table, predicate)?;
    let column = |&index: &usize| column_at(table, index, "a kept").cloned();
    select(backend, &columns.iter().map(column).collect::<Result<Vec<_>>>()?, &kept)
}

/// The rows of the table whose bits are set, in order.
pub fn select(backend: &dyn Backend, table: &[Column], kept: &Validity) -> Result<Vec<Column>> {
    let rows = table_rows(table)?;
    if rows == 0 {
        return Ok(table.iter().map(Column::emptied).collect());
    }
    // The others are gathered by the kept rows' numbers.
    let is_direct = |column: &&Column| {
        matches!(column.layout(), Layout::Fixed(_)) && column.validity().is_none()
    };
    let mut sources: Vec<_> = table.iter().filter(is_direct).map(Some).collect();
    sources.extend((sources.len() < table.len()).then_some(None));
    let mut selected = backend.select(kept, rows, &sources)?;
    let numbers =
        selected.pop_if(|_| sources.last().is_some_and(Option::is_none)).unwrap_or_default();
    let (numbers, mut selected) =
        (Column::fixed(DType::INT32, numbers, None), selected.into_iter());
    let column = |column| match is_direct(&column) {
        true => Ok(Column::fixed(column.dtype(), selected.next().expect("it was selected"), None)),
        false => gather::gather(backend, column, &numbers),
    };
    table.iter().map(column).collect()
}

/// [`warpfold_core::backend::Copying::locate_rows`] for any number of `indices`. The result has no needless mask.
pub(crate) fn locate(backend: &dyn Backend, indices: &Column, among: Among) -> Result<Column> {
    if indices.rows() == 0 {
        return Ok(Column::empty(DType::INT32));
    }
    let rows = backend.locate_rows(indices, among)?;
    Ok(if rows.null_count(backend)? == 0 { rows.with_validity(None) } else { rows })
}

/// The INT32 numbers of the rows whose bits are set, among one or more.
pub(crate) fn set_rows(backend: &dyn Backend, mask: &Validity, rows: usize) -> Result<Column> {
    Ok(Column::fixed(DType::INT32, backend.select(mask, rows, &[None])?.remove(0), None))
}

/// The INT32s `first + i * step`.
pub(crate) fn ramp(backend: &dyn Backend, first: i32, step: i32, rows: usize) -> Result<Column> {
    let (first, step) = (first.into(), step.into());
    sequence(backend, DType::INT32, Sequence::Integer { first, step }, rows)
}

/// The segments' offsets among `rows` rows.
pub(crate) fn offsets(backend: &dyn Backend, segments: &Segments, rows: usize) -> Result<Column> {
    match segments {
        Segments::Whole => ramp(backend, 0, rows as i32, 2),
        Segments::Offsets(offsets) => Ok(offsets.clone()),
    }
}

/// The INT32 offsets of one or more segments of these INT32 sizes, whose total fits.
pub(crate) fn offsets_of_sizes(backend: &dyn Backend, sizes: &Column) -> Result<Column> {
    check_size(sizes.rows() + 1, "offsets")?;
    Ok(Column::fixed(DType::INT32, backend.offsets_of_sizes(sizes)?, None))
}

/// The INT32 segment of each of `rows` rows.
pub(crate) fn segment_of_rows(
    backend: &dyn Backend,
    segments: &Segments,
    rows: usize,
) -> Result<Column> {
    match segments {
        Segments::Offsets(offsets) if rows > 0 => {
            let ends = offsets.row_buffer().slice(4, 4 * segments.count());
            let ends = Column::fixed(DType::INT32, ends, None);
            let numbers = backend.count_below(&ends, &ramp(backend, 1, 1, rows)?)?;
            Ok(Column::fixed(DType::INT32, numbers, None))
        }
        _ => ramp(backend, 0, 0, rows),
    }
}

/// Some rows of each segment.
pub(crate) struct Picked {
    /// INT32, ascending.
    pub rows: Column,
    /// INT32: the bounds of each segment's share of `rows`.
    pub offsets: Column,
}

impl Picked {
    /// Shares ascending INT32 `rows` out among their segments.
    pub fn new(backend: &dyn Backend, rows: Column, segments: &Segments) -> Result<Self> {
        let offsets = match segments {
            Segments::Whole => offsets(backend, segments, rows.rows())?,
            Segments::Offsets(all) if rows.rows() == 0 => ramp(backend, 0, 0, all.rows())?,
            Segments::Offsets(all) => {
                Column::fixed(DType::INT32, backend.count_below(&rows, all)?, None)
            }
        };
        Ok(Self { rows, offsets })
    }

    /// The valid rows; `None` if all are.
    pub fn valid(
        backend: &dyn Backend,
        values: &Column,
        segments: &Segments,
    ) -> Result<Option<Self>> {
        match values.validity() {
            Some(mask) if values.null_count(backend)? > 0 => {
                Self::new(backend, set_rows(backend, mask, values.rows())?, segments).map(Some)
            }
            _ => Ok(None),
        }
    }
}
