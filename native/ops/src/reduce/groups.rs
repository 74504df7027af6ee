//! Group-by aggregations of values that are already arranged in groups.

use warpfold_core::aggregation::Aggregation;
use warpfold_core::kind::Context;
use warpfold_core::{Backend, Column, Result, Segments};

use super::request::Request;
use crate::copying::repeat;
use crate::nested::{children, list_offsets};

/// A row for each segment, of the type that group-by gives. There may be no segment, and an empty
/// one is like a group that has no valid value.
pub(crate) fn aggregate_segments(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    aggregation: &Aggregation,
) -> Result<Column> {
    let request = Request::new(backend, values, aggregation, Context::GroupBy, None)?;
    match segments.count() {
        0 => request.no_results(backend, values),
        groups if values.rows() == 0 && !aggregation.kind().needs_whole_groups() => {
            repeat(backend, &request.aggregate(backend, values, &Segments::Whole, true)?, groups)
        }
        _ => request.aggregate(backend, values, segments, true),
    }
}

/// As [`aggregate_segments`], of the elements in each list's range, be the list null or not.
pub fn aggregate_lists(
    backend: &dyn Backend,
    lists: &Column,
    aggregation: &Aggregation,
) -> Result<Column> {
    let segments = Segments::Offsets(list_offsets(backend, lists)?);
    aggregate_segments(backend, &children(backend, lists)?[0], &segments, aggregation)
}
