//! NUNIQUE: how many values differ as keys.

use warpfold_core::aggregation::NullPolicy;
use warpfold_core::fold::Keys;
use warpfold_core::{Backend, Column, DType, Result, Segments};

use crate::derive::Derive;
use crate::dictionary::KeyForm;
use crate::nested::keys::for_grouping;

pub(super) fn count(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    nulls: NullPolicy,
) -> Result<Column> {
    let null_counts = nulls == NullPolicy::Include;
    let counts = backend.count_distinct(&fixed_width(backend, values)?, segments, null_counts)?;
    Ok(Column::fixed(DType::INT32, counts, None))
}

/// A plain fixed-width column with the same nulls, whose rows are equal where these are.
fn fixed_width(backend: &dyn Backend, values: &Column) -> Result<Column> {
    if values.rows() == 0 {
        return Ok(Column::empty(DType::INT32));
    }
    let values = KeyForm::of(backend, values)?.column;
    if values.dtype().element().is_some() {
        return Ok(values);
    }
    let columns = &for_grouping(backend, &values, false)?;
    let ids = backend.group_ids(Keys { columns, dropping: 0 })?.ids;
    Ok(ids.with_validity(values.validity().cloned()))
}
