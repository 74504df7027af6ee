//! Lists and structs as keys: plain columns that group and sort as they do.
//!
//! Structs compare field by field, and lists element by element with a prefix first.

use warpfold_core::column::check_size;
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Lane, Term};
use warpfold_core::fold::Keys;
use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Layout, Result};

use super::{children, masked_fields, offsets_from_zero};
use crate::cast::cast;
use crate::derive::Derive;
use crate::elementwise::{apply, nulls_of};
use crate::gather::{gather, gather_all};
use crate::ranks::rank_groups;
use crate::sequence::sequence;

/// How the values inside a nested column compare.
#[derive(Clone, Copy)]
pub struct Comparison {
    null_smallest: bool,
    /// Puts -0.0 below +0.0, where as keys they are equal.
    signed_zeros: bool,
}

impl Comparison {
    /// For MIN, MAX and their rows. Null fields are the smallest, as in cuDF and Spark.
    pub const EXTREMES: Self = Self { null_smallest: true, signed_zeros: true };

    pub const fn of_keys(null_smallest: bool) -> Self {
        Self { null_smallest, signed_zeros: false }
    }
}

/// One or more plain columns, the most significant first. Each is null where `column` is.
pub fn flatten(backend: &dyn Backend, column: &Column, by: Comparison) -> Result<Vec<Column>> {
    match column.dtype() {
        DType::LIST => Ok(vec![list_as_string(backend, column, by)?]),
        DType::STRUCT => {
            let fields = masked_fields(backend, column)?;
            let mut flat = Vec::new();
            // This tells a null struct from a struct of nulls.
            if column.validity().is_some() || fields.is_empty() {
                flat.push(nulls_of(backend, column)?);
            }
            for field in &fields {
                flat.extend(flatten(backend, field, by)?);
            }
            Ok(flat)
        }
        dtype if by.signed_zeros && dtype.family() == Family::Float => {
            // The conversion keeps the sign of a zero and gives all NaNs the same bits.
            let (other, bits) = match dtype {
                DType::FLOAT32 => (DType::FLOAT64, DType::INT64),
                _ => (DType::FLOAT32, DType::INT32),
            };
            let converted = cast(backend, column, other)?.row_buffer().clone();
            Ok(vec![column.clone(), column.with_values(bits, converted)])
        }
        _ => Ok(vec![column.clone()]),
    }
}

/// As [`flatten`], for grouping. With `drop_nulls`, a null field must not look like a null key.
pub fn for_grouping(backend: &dyn Backend, key: &Column, drop_nulls: bool) -> Result<Vec<Column>> {
    let by = Comparison::of_keys(false);
    if drop_nulls && has_nullable_field(key) {
        return Ok(vec![ranks(backend, key, by)?]);
    }
    flatten(backend, key, by)
}

/// About the most that [`for_grouping`] allocates.
pub fn grouping_bytes(key: &Column, drop_nulls: bool) -> usize {
    match drop_nulls && has_nullable_field(key) {
        true => ranking_bytes(key, key.rows()),
        false => flattening_bytes(key, key.rows()),
    }
}

/// The same for [`ranks`], of this many of a column's rows.
pub fn ranking_bytes(column: &Column, rows: usize) -> usize {
    /// A row's group and rank, and its share of the table and of the sort if all are distinct.
    const RANK_BYTES: usize = 48;
    rows * RANK_BYTES + flattening_bytes(column, rows)
}

fn flattening_bytes(column: &Column, rows: usize) -> usize {
    let children = column.stored_children();
    if column.dtype() == DType::LIST {
        let elements = column.span().len() * rows / column.rows().max(1);
        return 8 * rows + ranking_bytes(&children[0], elements);
    }
    let below: usize = children.iter().map(|field| flattening_bytes(field, rows)).sum();
    match column.dtype() == DType::STRUCT && (column.validity().is_some() || children.is_empty()) {
        true => below + rows * if has_nullable_field(column) { 8 } else { 1 },
        false => below,
    }
}

fn has_nullable_field(column: &Column) -> bool {
    let nullable = |field: &Column| field.validity().is_some() || has_nullable_field(field);
    column.dtype() == DType::STRUCT && column.stored_children().iter().any(nullable)
}

/// An INT32 column with the same nulls, whose rows compare as this one's do.
pub fn ranks(backend: &dyn Backend, column: &Column, by: Comparison) -> Result<Column> {
    Ok(dense_ranks(backend, column, by)?.0.with_validity(column.validity().cloned()))
}

/// For each row, null or not, the number of distinct values below it; and some row of each rank.
pub fn dense_ranks(
    backend: &dyn Backend,
    column: &Column,
    by: Comparison,
) -> Result<(Column, Column)> {
    if column.rows() == 0 {
        return Ok((Column::empty(DType::INT32), Column::empty(DType::INT32)));
    }
    let flat = flatten(backend, column, by)?;
    let groups = backend.group_ids(Keys { columns: &flat, dropping: 0 })?;
    let distinct = gather_all(backend, &flat, &groups.representatives)?;
    let (ranks, order) = rank_groups(backend, &groups.ids, &distinct, by.null_smallest)?;
    Ok((ranks, gather(backend, &groups.representatives, &order)?))
}

/// Each list as the string of its elements' big-endian ranks.
fn list_as_string(backend: &dyn Backend, list: &Column, by: Comparison) -> Result<Column> {
    if list.rows() == 0 {
        return Ok(Column::empty(DType::STRING));
    }
    let (ranks, distinct) = dense_ranks(backend, &children(backend, list)?[0], by)?;
    let distinct = distinct.rows();
    let (code, width) = match distinct {
        ..=0x100 => (DType::UINT8, 1),
        0x101..=0x1_0000 => (DType::UINT16, 2),
        _ => (DType::UINT32, 4),
    };
    check_size(ranks.rows() * width, "bytes for the elements of a LIST key")?;
    let codes = gather(backend, &big_endian_numbers(backend, code, width, distinct)?, &ranks)?;
    let Layout::Strings { bytes, span, .. } = codes.layout().clone() else {
        unreachable!("strings were gathered");
    };
    check_size(list.rows() + 1, "offsets of a LIST key")?;
    let offsets = Column::fixed(DType::INT32, offsets_from_zero(backend, list)?, None);
    let offsets = apply(backend, &offsets, DType::INT32, |offset| {
        offset * Term::literal(Lane::I32, width as i128)
    })?
    .row_buffer()
    .clone();
    let layout = Layout::Strings { offsets, bytes, span };
    // SAFETY: each element became `width` bytes, and the offsets were multiplied by that.
    Ok(unsafe { Column::new(DType::STRING, list.rows(), layout, list.validity().cloned()) })
}

/// Strings that hold the numbers from 0 up: a little-endian countdown with all its bytes reversed.
fn big_endian_numbers(
    backend: &dyn Backend,
    code: DType,
    width: usize,
    count: usize,
) -> Result<Column> {
    let ramp = |dtype, first: usize, step, rows| {
        sequence(backend, dtype, Sequence::Integer { first: first as i128, step }, rows)
    };
    let countdown = |dtype, rows: usize| ramp(dtype, rows.saturating_sub(1), -1, rows);
    let forward = Column::fixed(DType::UINT8, countdown(code, count)?.row_buffer().clone(), None);
    let reversed = gather(backend, &forward, &countdown(DType::INT32, count * width)?)?;
    let layout = Layout::Strings {
        offsets: ramp(DType::INT32, 0, width as i128, count + 1)?.row_buffer().clone(),
        bytes: reversed.row_buffer().clone(),
        span: 0..count * width,
    };
    // SAFETY: the offsets step evenly through the bytes.
    Ok(unsafe { Column::new(DType::STRING, count, layout, None) })
}

/// A key as it is given back: every zero in it is +0.0, and every NaN the canonical one.
pub fn canonical(backend: &dyn Backend, key: &Column) -> Result<Column> {
    let layout = match key.layout() {
        Layout::List { offsets, elements, span } => Layout::List {
            offsets: offsets.clone(),
            elements: canonical(backend, elements)?.into(),
            span: span.clone(),
        },
        Layout::Struct(fields) => Layout::Struct(
            fields.iter().map(|field| canonical(backend, field)).collect::<Result<_>>()?,
        ),
        _ if key.dtype().family() == Family::Float => {
            return apply(backend, key, key.dtype(), Term::normalised);
        }
        _ => return Ok(key.clone()),
    };
    // SAFETY: the offsets are the key's own, and each child has kept its length.
    Ok(unsafe { Column::new(key.dtype(), key.rows(), layout, key.validity().cloned()) })
}
