//! One aggregation of one column, as a fold.

use warpfold_core::aggregates::Folding;
use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, Error, Result, unsupported};

use crate::lowering::Lowered;
use crate::masks::nulls_like;

/// A whole column of no rows reduces as one null does, where that null is not counted.
pub(crate) fn for_no_rows(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
) -> Result<(Column, Aggregation)> {
    let aggregation = match aggregation.kind() {
        Kind::Count => Aggregation::count(NullPolicy::Exclude),
        Kind::WideCount => Aggregation::wide_count(NullPolicy::Exclude),
        _ => aggregation.clone(),
    };
    Ok((nulls_like(backend, column, 1)?, aggregation))
}

/// The fold for one aggregation of one column.
pub(crate) fn lower(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
    folding: Folding,
) -> Result<Lowered> {
    Lowered::new(backend, std::slice::from_ref(column), &[(0, aggregation.clone())], folding)
}

/// No rows of what [`lower`] leads to; `None` if the kind does not take the type. Does no work.
pub(crate) fn empty_fold(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
) -> Result<Option<Column>> {
    match lower(backend, &column.emptied(), aggregation, Folding::default()) {
        Err(Error::Unsupported(_)) => Ok(None),
        lowered => Ok(lowered?.no_results(backend)?.pop()),
    }
}

pub(crate) fn refusal(operation: &str, kind: Kind, column: &Column) -> Error {
    unsupported!("{operation} does not support {} of {}", kind.name(), column.type_name())
}
