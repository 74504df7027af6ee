//! Making lists and structs, and taking them apart.
//!
//! Whatever is done to a nested column is lowered here to work on plain ones.

pub(super) mod element_bytes;
pub(super) mod keys;

use warpfold_core::column::check_size;
use warpfold_core::expr::Expr;
use warpfold_core::nesting::check_depth;
use warpfold_core::rows::Sequence;
use warpfold_core::{
    Backend, Buffer, Column, DType, Layout, Result, Validity, invalid, unsupported,
};

use super::dictionary::decode;
use crate::derive::{Derive, mask_column};
use crate::evaluate::holds;
use crate::reading::{OffsetCheck, read};
use crate::sequence::sequence;
use crate::slice::slice;

/// Shares the fields' data. Whatever they hold under a null row is ignored.
pub fn make_struct(
    backend: &dyn Backend,
    rows: usize,
    fields: &[Column],
    validity: Option<Validity>,
) -> Result<Column> {
    check_size(rows, "rows")?;
    check_depth(fields)?;
    if let Some(at) = fields.iter().position(|field| field.rows() != rows) {
        return Err(invalid!(
            "field {at} has {} rows where the struct has {rows}",
            fields[at].rows()
        ));
    }
    let fields = fields.iter().map(|field| decode(backend, field)).collect::<Result<_>>()?;
    Ok(Column::of_fields(rows, fields, validity))
}

/// Row `i` holds the elements from `offsets[i]` up to `offsets[i + 1]`. Shares the data of both.
pub fn make_list(backend: &dyn Backend, offsets: &Column, elements: &Column) -> Result<Column> {
    check_depth(std::slice::from_ref(elements))?;
    if offsets.dtype() != DType::INT32 {
        return Err(invalid!("list offsets are {}; they must be INT32", offsets.type_name()));
    }
    if offsets.rows() == 0 || offsets.null_count(backend)? > 0 {
        return Err(invalid!("list offsets need one row more than the list, and no nulls"));
    }
    let rows = offsets.rows() - 1;
    let offsets = decode(backend, offsets)?.row_buffer().clone();
    let first = read::<i32>(backend, &offsets, 0)?.max(0);
    let mut check = OffsetCheck::starting_at("list", first);
    backend.download(&offsets, &mut |_, chunk| check.add(bytemuck::cast_slice(chunk)))?;
    let (span, count) = (first as usize..check.last(), elements.rows());
    if span.end > count {
        return Err(invalid!("the last list offset is {}; there are {count} elements", span.end));
    }
    let layout = Layout::List { offsets, elements: decode(backend, elements)?.into(), span };
    // SAFETY: the offsets were just checked.
    let list = unsafe { Column::new(DType::LIST, rows, layout, None) };
    Ok(if rows == 0 { list.emptied() } else { list })
}

/// A struct's fields, or the elements of a list's own rows; nothing for other columns. Shares the
/// data, so what lies under the parent's nulls shows.
pub fn children(backend: &dyn Backend, column: &Column) -> Result<Vec<Column>> {
    (0..column.stored_children().len()).map(|at| child(backend, column, at)).collect()
}

/// One of the [`children`].
pub(crate) fn child(backend: &dyn Backend, column: &Column, at: usize) -> Result<Column> {
    match column.layout() {
        Layout::List { elements, span, .. } if span.len() < elements.rows() => {
            slice(backend, elements, span.clone())
        }
        _ => Ok(column.stored_children()[at].clone()),
    }
}

/// The bytes that a column's own rows take, with their children or their whole dictionary.
pub fn memory_size(backend: &dyn Backend, column: &Column) -> Result<usize> {
    let below = match column.layout() {
        Layout::Dictionary { values, .. } => vec![Column::clone(values)],
        _ => children(backend, column)?,
    };
    let mask = column.validity().map_or(0, |_| column.rows().div_ceil(8));
    let own = column.row_buffer().len() + column.string_bytes() + mask;
    below.iter().try_fold(own, |bytes, child| Ok(bytes + memory_size(backend, child)?))
}

/// The INT32 bounds of each row among a list's [`children`]: one more than the rows, from 0.
pub fn list_offsets(backend: &dyn Backend, column: &Column) -> Result<Column> {
    if column.dtype() != DType::LIST {
        return Err(unsupported!("{} has no list offsets", column.type_name()));
    }
    if column.rows() == 0 {
        return sequence(backend, DType::INT32, Sequence::Integer { first: 0, step: 0 }, 1);
    }
    check_size(column.rows() + 1, "list offsets")?;
    Ok(Column::fixed(DType::INT32, offsets_from_zero(backend, column)?, None))
}

pub(crate) fn offsets_from_zero(backend: &dyn Backend, list: &Column) -> Result<Buffer> {
    match list.span().start {
        0 => Ok(list.row_buffer().clone()),
        _ => backend.join_offsets(std::slice::from_ref(list)),
    }
}

/// A struct's fields, each of them null also where the struct is.
pub fn masked_fields(backend: &dyn Backend, column: &Column) -> Result<Vec<Column>> {
    let fields = column.stored_children();
    let Some(mask) = column.validity() else { return Ok(fields.to_vec()) };
    let masked = |field: &Column| {
        let Some(own) = field.validity() else {
            return Ok(field.with_validity(Some(mask.clone())));
        };
        let masks = [mask, own].map(|mask| mask_column(column.rows(), Some(mask.clone())));
        let [outer, inner] = [0, 1].map(|at| Expr::stored(&masks, at).is_not_null());
        Ok(field.with_validity(Some(holds(backend, &masks, &outer?.and(&inner?)?)?)))
    };
    fields.iter().map(masked).collect()
}

/// For an operation that takes only plain columns.
pub(super) fn refuse(operation: &str, column: &Column) -> Result<()> {
    if column.dtype().is_nested() {
        return Err(unsupported!("{operation} does not take {}", column.type_name()));
    }
    Ok(())
}
