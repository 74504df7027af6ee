//! Moving the rows of lists and structs.

use warpfold_core::column::check_size;
use warpfold_core::{Backend, Column, DType, Result, Validity};

use super::{children, nulls_of};
use crate::copying;
use crate::derive::Derive;

/// `rows` is not empty.
pub fn gather(backend: &dyn Backend, source: &Column, rows: &Column) -> Result<Column> {
    let validity = match source.validity() {
        Some(_) => backend.gather(&nulls_of(backend, source)?, rows)?.validity().cloned(),
        None => rows.validity().cloned(),
    };
    let children = source.stored_children();
    if source.dtype() == DType::STRUCT {
        let fields = copying::gather_all(backend, children, rows)?;
        return Ok(Column::of_fields(rows.rows(), fields, validity));
    }
    let lists = backend.gather_lists(source, rows)?;
    let element_rows = Column::fixed(DType::INT32, lists.element_rows, None);
    let elements = copying::gather(backend, &children[0], &element_rows)?;
    Ok(Column::of_elements(lists.offsets, elements, validity))
}

/// One or more columns of one type, none empty, whose rows fit.
pub fn concatenate(backend: &dyn Backend, parts: &[Column]) -> Result<Column> {
    let children = parts.iter().map(|part| children(backend, part)).collect::<Result<Vec<_>>>()?;
    let join_child = |at: usize| {
        let pieces: Vec<_> = children.iter().map(|of_part| of_part[at].clone()).collect();
        copying::concatenate(backend, &pieces)
    };
    let validity = join_masks(backend, parts)?;
    if parts[0].dtype() == DType::STRUCT {
        let fields = (0..children[0].len()).map(join_child).collect::<Result<_>>()?;
        return Ok(Column::of_fields(parts.iter().map(Column::rows).sum(), fields, validity));
    }
    check_size(children.iter().map(|of_part| of_part[0].rows()).sum(), "list elements")?;
    Ok(Column::of_elements(backend.join_offsets(parts)?, join_child(0)?, validity))
}

/// The same rows with this level's mask and offsets starting at zero, and only their own elements.
pub fn compact(backend: &dyn Backend, column: &Column) -> Result<Column> {
    let validity = match column.validity() {
        Some(mask) if mask.offset() != 0 => join_masks(backend, std::slice::from_ref(column))?,
        mask => mask.cloned(),
    };
    if column.dtype() == DType::STRUCT || column.rows() == 0 {
        return Ok(column.with_validity(validity));
    }
    let offsets = super::offsets_from_zero(backend, column)?;
    Ok(Column::of_elements(offsets, children(backend, column)?.remove(0), validity))
}

fn join_masks(backend: &dyn Backend, parts: &[Column]) -> Result<Option<Validity>> {
    if parts.iter().all(|part| part.validity().is_none()) {
        return Ok(None);
    }
    let nulls = parts.iter().map(|part| nulls_of(backend, part)).collect::<Result<Vec<_>>>()?;
    Ok(backend.concatenate(&nulls)?.validity().cloned())
}
