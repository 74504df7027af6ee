//! Reductions of a whole column, of its segments, and of its lists.

mod groups;
mod request;
mod segmented;

use warpfold_core::aggregates::Folding;
use warpfold_core::aggregation::{Aggregation, NullPolicy, Parameters};
use warpfold_core::kind::{Context, Kind};
use warpfold_core::{Backend, Column, DType, Error, Result, Segments, unsupported};

use super::copying::replace_nulls;
use super::lowering::Lowered;
use super::masks::{boolean, mask_column, masked, nulls_like};
use super::rows::{check_mask, filter, true_rows};
pub use groups::aggregate_lists;
pub(crate) use groups::aggregate_segments;
use request::Request;
pub use segmented::{list_reduce, segmented_reduce};

/// One row, of the type `to`. By default that is the column's own for a sum, a product, a sum of
/// squares and any statistic of floats, and otherwise the type that group-by gives.
pub fn reduce(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
    to: Option<DType>,
) -> Result<Column> {
    let request = Request::new(backend, column, aggregation, Context::Reduction, to)?;
    let result = request.aggregate(backend, column, &Segments::Whole, false)?;
    request.convert(backend, fill_in(backend, aggregation.kind(), result)?)
}

/// As [`reduce`], of the rows at which the BOOL8 `mask` is valid and true. Only a kind that needs
/// all the values at once copies them. ARGMIN and ARGMAX still count all the rows.
pub fn reduce_where(
    backend: &dyn Backend,
    column: &Column,
    mask: &Column,
    aggregation: &Aggregation,
    to: Option<DType>,
) -> Result<Column> {
    Request::new(backend, column, aggregation, Context::Reduction, to)?;
    check_mask(mask, column.rows())?;
    if aggregation.kind().needs_whole_groups() || column.rows() == 0 {
        let kept = filter(backend, std::slice::from_ref(column), mask)?;
        return reduce(backend, &kept[0], aggregation, to);
    }
    let kept = true_rows(backend, mask)?;
    if *aggregation.parameters() != Parameters::Nulls(NullPolicy::Include) {
        return reduce(backend, &masked(backend, column.clone(), Some(&kept))?, aggregation, to);
    }
    let of_valid = Aggregation::of(aggregation.kind(), Parameters::Nulls(NullPolicy::Exclude));
    let of_valid = of_valid.with_overflow(aggregation.on_overflow());
    reduce(backend, &mask_column(column.rows(), Some(kept)), &of_valid, to)
}

/// Some kinds have an answer where there is no valid value.
fn fill_in(backend: &dyn Backend, kind: Kind, result: Column) -> Result<Column> {
    let or = |flag: &Column, value| replace_nulls(backend, flag, &boolean(backend, value)?);
    match (kind, result.stored_children()) {
        _ if result.validity().is_none() => Ok(result),
        (Kind::Any | Kind::All, _) => or(&result, kind == Kind::All),
        (Kind::SumOverflow, [sum, overflows]) => {
            Ok(Column::of_fields(1, vec![sum.clone(), or(overflows, false)?], None))
        }
        _ => Ok(result),
    }
}

/// A whole column of no rows reduces as one null does, where that null is not counted.
fn for_no_rows(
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
pub(super) fn lower(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
    folding: Folding,
) -> Result<Lowered> {
    Lowered::new(backend, std::slice::from_ref(column), &[(0, aggregation.clone())], folding)
}

/// No rows of what [`lower`] leads to; `None` if the kind does not take the type. Does no work.
pub(super) fn empty_fold(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
) -> Result<Option<Column>> {
    match lower(backend, &column.emptied(), aggregation, Folding::default()) {
        Err(Error::Unsupported(_)) => Ok(None),
        lowered => Ok(lowered?.no_results(backend)?.pop()),
    }
}

pub(super) fn refusal(operation: &str, kind: Kind, column: &Column) -> Error {
    unsupported!("{operation} does not support {} of {}", kind.name(), column.type_name())
}
