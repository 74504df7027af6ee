//! Lists and structs as keys: plain columns that group and sort as they do.
//!
//! Structs compare field by field, and lists element by element with a prefix first.

use warpfold_core::dtype::Family;
use warpfold_core::expr::Term;
use warpfold_core::fold::Keys;
use warpfold_core::{Backend, Column, DType, Layout, MAX_ROWS, Result};

use super::element_bytes::{as_strings, codes_of_ranks, codes_of_values};
use super::{child, masked_fields};
use crate::cast::cast;
use crate::derive::Derive;
use crate::elementwise::{apply, nulls_of};
use crate::gather::{gather, gather_all};
use crate::ranks::rank_groups;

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
        let own_width = own_code_width(column).filter(|_| children[0].validity().is_none());
        let ranking = || ranking_bytes(&children[0], elements);
        return 8 * rows + own_width.map_or_else(ranking, |width| width * elements);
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

/// Each list as a string with a code for each element: the value itself, or else its rank.
fn list_as_string(backend: &dyn Backend, list: &Column, by: Comparison) -> Result<Column> {
    if list.rows() == 0 {
        return Ok(Column::empty(DType::STRING));
    }
    let elements = &child(backend, list, 0)?;
    let codes = if own_code_width(list).is_some() && elements.null_count(backend)? == 0 {
        codes_of_values(backend, elements, by.signed_zeros)?
    } else {
        let (ranks, distinct) = dense_ranks(backend, elements, by)?;
        codes_of_ranks(backend, &ranks, distinct.rows())?
    };
    as_strings(backend, list, &codes)
}

/// The width of a list's elements, if a string can hold them as they are, but for any nulls.
fn own_code_width(list: &Column) -> Option<usize> {
    let width = list.stored_children()[0].dtype().element()?.width();
    (width <= size_of::<u64>() && width * list.span().len() <= MAX_ROWS).then_some(width)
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
