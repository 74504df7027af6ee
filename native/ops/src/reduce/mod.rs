//! Reductions of a whole column, of its segments, and of its lists.

mod folds;
mod request;
mod segmented;

use warpfold_core::aggregation::{Aggregation, NullPolicy, Parameters};
use warpfold_core::kind::Context;
use warpfold_core::{Backend, Column, DType, Result, Segments};

pub(crate) use self::folds::{empty_fold, lower, refusal};
pub use self::request::reduce;
use self::request::{Request, aggregate_segments};
pub(crate) use self::request::{of_no_groups, of_whole_groups};
pub use self::segmented::{list_reduce, segmented_reduce};
use crate::derive::mask_column;
use crate::masks::masked;
use crate::nested::{child, list_offsets};
use crate::rows::{check_mask, filter, true_rows};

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

/// As [`aggregate_segments`], of the elements in each list's range, be the list null or not.
pub fn aggregate_lists(
    backend: &dyn Backend,
    lists: &Column,
    aggregation: &Aggregation,
) -> Result<Column> {
    let segments = Segments::Offsets(list_offsets(backend, lists)?);
    aggregate_segments(backend, &child(backend, lists, 0)?, &segments, aggregation)
}
